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
    GStrv only;                 /* patterns; never NULL */
    bool collects_at_start;     /* these two as in Callgrind */
    bool instruments_at_start;
    bool keeps_calls;
} Region;

static inline bool region_needs_calls(const Region *region)
{
    return region->keeps_calls || *region->only;
}

#endif
