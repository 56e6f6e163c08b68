/*
 * What perfvm stat is to count
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_REGION_H
#define PERFVM_REGION_H

#include <glib.h>
#include <stdbool.h>

typedef struct Region {
    GStrv only;                 /* the patterns of --only; never NULL */
    bool collects_at_start;     /* --collect-atstart, as in Callgrind */
    bool instruments_at_start;  /* --instr-atstart, as in Callgrind */
    bool keeps_calls;           /* --calls */
} Region;

static inline bool region_needs_calls(const Region *region)
{
    return region->keeps_calls || *region->only;
}

#endif
