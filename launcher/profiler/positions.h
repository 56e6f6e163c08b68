/*
 * From an address to its source line and inlined function, by DWARF
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_POSITIONS_H
#define PERFVM_POSITIONS_H

#include <libelf.h>

#include "results/checkout.h"
#include "results/profile.h"

typedef struct Positions Positions;

/*
 * NULL if @elf has no lines. @shared is dwz's file, or NULL. Now or later,
 * *@gap is set to the reason if some of its debug data can't be read.
 */
Positions *positions_open(const Checkout *checkout, Elf *elf, Elf *shared,
                          bool is_go, const char **gap);

/*
 * What is inlined from a library counts for the line that uses it. Sets
 * *@is_own if the line is the user's. For split DWARF it opens files that the
 * guest can reach, so call it once that has ended.
 */
Position positions_find(Positions *positions, uint64_t address, bool *is_own);

#endif
