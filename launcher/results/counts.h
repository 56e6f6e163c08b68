/*
 * A hash table whose values are numbers
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_COUNTS_H
#define PERFVM_COUNTS_H

#include <glib.h>

/* A missing key stands for 0. The sum wraps, which a pointer's may not. */
static inline void add_to_count(GHashTable *counts, void *key, gsize amount)
{
    gsize count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, key));

    g_hash_table_insert(counts, key, GSIZE_TO_POINTER(count + amount));
}

#endif
