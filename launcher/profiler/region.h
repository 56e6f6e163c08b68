/*
 * What perfvm stat is to count
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_REGION_H
#define PERFVM_REGION_H

#include "profiler/harnesses.h"

typedef struct Region {
    /* The patterns of --only, --process and --thread; never NULL */
    GStrv only, processes, threads;
    bool collects_at_start;     /* --collect-atstart, as in Callgrind */
    bool instruments_at_start;  /* --instr-atstart, as in Callgrind */
    bool keeps_calls;           /* --calls */
    bool has_kernel_functions;  /* --kernel-functions */
    const HarnessKind *harness; /* if it is known before the run */
    bool requires_harness;      /* it is an error if that one doesn't run */
    bool finds_harness;         /* by the command, and the functions that run */
    struct Postmortem *postmortem;  /* to fill in for a debugger, or NULL */
} Region;

static inline bool region_needs_calls(const Region *region)
{
    return region->keeps_calls || *region->only || region->harness;
}

#endif
