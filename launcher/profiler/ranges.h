/*
 * A map from ranges of addresses to values
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_RANGES_H
#define PERFVM_RANGES_H

#include <glib.h>
#include <stdint.h>

typedef GTree Ranges;

Ranges *ranges_new(void);
Ranges *ranges_copy(Ranges *ranges);

/* Maps [@start, @end) to @value, replacing whatever was there. */
void ranges_set(Ranges *ranges, uint64_t start, uint64_t end, void *value);

/* The value at @address, or NULL */
void *ranges_find(Ranges *ranges, uint64_t address);

/* Returns a new array of the values, each once, in order of address. */
GPtrArray *ranges_values(Ranges *ranges);

#endif
