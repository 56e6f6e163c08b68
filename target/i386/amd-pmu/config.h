/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The CPU properties of AMD's core PMU. See docs/amd-pmu.md.
 */

#ifndef I386_AMD_PMU_CONFIG_H
#define I386_AMD_PMU_CONFIG_H

#include "qapi/qapi-types-common.h"

typedef struct AMDPMUConfig {
    char *generation;
    /* 0 means what the generation's chips have, or else all that it allows. */
    uint32_t counters;
    bool max_counters;
    OnOffAuto lbr;
    bool ibs;
    bool aperf;
    bool dither;
    /* What leaf 0x80000022 claims in EBX. UINT32_MAX means the truth. */
    uint32_t false_cpuid;
} AMDPMUConfig;

#endif
