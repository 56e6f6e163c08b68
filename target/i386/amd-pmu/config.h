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
    /* What leaf 0x80000022 claims in EBX. UINT32_MAX means the truth. */
    uint32_t false_cpuid;
} AMDPMUConfig;

#define DEFINE_AMD_PMU_PROPERTIES(_s, _f) \
    DEFINE_PROP_STRING("amd-pmu", _s, _f.generation), \
    DEFINE_PROP_UINT32("pmu-counters", _s, _f.counters, 0), \
    DEFINE_PROP_BOOL("pmu-max-counters", _s, _f.max_counters, false), \
    DEFINE_PROP_ON_OFF_AUTO("pmu-lbr", _s, _f.lbr, ON_OFF_AUTO_AUTO), \
    DEFINE_PROP_UINT32("pmu-false-cpuid", _s, _f.false_cpuid, UINT32_MAX)

#endif
