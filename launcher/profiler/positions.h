/*
 * From an address to its source line and inlined function, by DWARF
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_POSITIONS_H
#define PERFVM_POSITIONS_H

#include <libelf.h>

#include "results/profile.h"

typedef struct Positions Positions;

/* NULL if there are none. @shared is what dwz has moved out, or NULL. */
Positions *positions_open(Elf *elf, Elf *shared, bool is_go);

/* Code inlined from a language's own library counts for the line using it. */
Position positions_find(Positions *positions, uint64_t address);

#endif
