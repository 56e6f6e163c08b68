/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The CPU properties of AMD's core PMU. See docs/amd-pmu.md.
 */

#ifndef I386_AMD_PMU_CONFIG_H
#define I386_AMD_PMU_CONFIG_H

#include "qapi/qapi-types-common.h"

typedef struct AMDPMUConfig {
    char *generation;
    /* 0 means what the generation has. */
    uint32_t counters;
    OnOffAuto lbr;
    uint32_t irq_latency;
} AMDPMUConfig;

#define DEFINE_AMD_PMU_PROPERTIES(_state, _config) \
    DEFINE_PROP_STRING("amd-pmu", _state, _config.generation), \
    DEFINE_PROP_UINT32("pmu-counters", _state, _config.counters, 0), \
    DEFINE_PROP_ON_OFF_AUTO("pmu-lbr", _state, _config.lbr, ON_OFF_AUTO_AUTO), \
    DEFINE_PROP_UINT32("pmu-irq-latency", _state, _config.irq_latency, 0)

#endif
