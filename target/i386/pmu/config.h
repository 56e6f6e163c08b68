/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The CPU properties of the core PMU that TCG emulates. See docs/amd-pmu.md.
 */

#ifndef I386_PMU_CONFIG_H
#define I386_PMU_CONFIG_H

#include "qapi/qapi-types-common.h"

typedef struct X86PMUConfig {
    /* The value of amd-pmu. QMP gives "" for a string that was never set. */
    char *amd_generation;
    /* 0 means as many as real chips have, or the most with max_counters. */
    uint32_t counters;
    bool max_counters;
    OnOffAuto lbr;
    bool ibs;
    bool aperf;
    bool dither;
    /* Overrides EBX of CPUID leaf 0x80000022, unless it is UINT32_MAX. */
    uint32_t false_cpuid;
} X86PMUConfig;

#endif
