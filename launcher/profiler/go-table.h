/*
 * Read Go's table of functions, which even a stripped program has
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_GO_TABLE_H
#define PERFVM_GO_TABLE_H

#include "profiler/symbols.h"

/* Adds a Symbol for each function. The names point into @elf. */
void go_table_read(Elf *elf, Ranges *symbols);

#endif
