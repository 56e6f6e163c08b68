/*
 * Match functions against the patterns of --only
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_ONLY_H
#define PERFVM_ONLY_H

#include "profiler/binary.h"

typedef struct OnlyFilter OnlyFilter;

OnlyFilter *only_new(char **patterns);
bool only_is_given(const OnlyFilter *only);

/* Both also record which patterns have matched, for only_unmatched(). */
bool only_matches_symbol(OnlyFilter *only, const Binary *binary,
                         const Symbol *symbol);
bool only_matches_jit_name(OnlyFilter *only, const char *name);

/* The first pattern that no function has matched, or NULL */
const char *only_unmatched(const OnlyFilter *only);
/* Whether any pattern has matched a function */
bool only_has_matched(const OnlyFilter *only);

#endif
