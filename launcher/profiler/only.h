/*
 * Which functions --only names
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_ONLY_H
#define PERFVM_ONLY_H

#include "profiler/binary.h"

void only_init(char **patterns);
bool only_is_given(void);

/* These two note which patterns have matched. */
bool only_matches_symbol(const Binary *binary, const Symbol *symbol);
bool only_matches_jit_name(const char *name);

/* A pattern that nothing has matched, or NULL */
const char *only_unmatched(void);
bool only_has_matched(void);

#endif
