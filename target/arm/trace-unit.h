/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a board gives an AArch64 CPU a trace unit. */

#ifndef TARGET_ARM_TRACE_UNIT_H
#define TARGET_ARM_TRACE_UNIT_H

#include "hw/coresight/etm4.h"
#include "target/arm/cpu-qom.h"

typedef enum ARMTraceKind {
    ARM_TRACE_NONE,
    ARM_TRACE_ETM,  /* to be connected to a TYPE_CORESIGHT_ETM */
    ARM_TRACE_ETE,  /* with a TRBE, and its GPIO output "trbe-interrupt" */
} ARMTraceKind;

/* Call this before the CPU is realized. */
void arm_add_trace_unit(ARMCPU *cpu, ARMTraceKind kind);

/* Returns NULL if the CPU has none. */
ETM4 *arm_trace_unit(ARMCPU *cpu);

#endif
