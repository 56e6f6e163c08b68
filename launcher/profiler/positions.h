/*
 * Find the source line and inlined function of an address, from DWARF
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
 * Returns NULL if @elf has no line table. @shared is dwz's file, or NULL. If
 * some debug data can't be read, now or in positions_find(), *@problem is set
 * to the reason.
 */
Positions *positions_open(const Checkout *checkout, Elf *elf, Elf *shared,
                          bool is_go, const char **problem);

/*
 * Code that is inlined from a library is attributed to the user's line that
 * calls it. Sets *@is_own if the line is the user's.
 *
 * For split DWARF, this opens files that the guest could replace, so call it
 * only after the guest has stopped.
 */
Position positions_find(Positions *positions, uint64_t address, bool *is_own);

#endif
