/*
 * Helpers for GHashTable
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_HASHING_H
#define PERFVM_HASHING_H

#include <glib.h>
#include <stdint.h>

/*
 * For a table whose values are numbers. A missing key stands for 0. The sum is
 * made on integers, since it may wrap.
 */
static inline void add_to_count(GHashTable *counts, void *key, gsize amount)
{
    gsize count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, key));

    g_hash_table_insert(counts, key, GSIZE_TO_POINTER(count + amount));
}

/* For keys that are structs, identified by the two pointers they start with */
static inline guint pointer_pair_hash(const void *key)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uintptr_t pair[2];

    memcpy(pair, key, sizeof(pair));
    return (pair[0] * golden_ratio + pair[1]) * golden_ratio >> 32;
}

static inline gboolean pointer_pair_equal(const void *a, const void *b)
{
    return !memcmp(a, b, 2 * sizeof(void *));
}

static inline GHashTable *pointer_pair_table_new(GDestroyNotify free_key)
{
    return g_hash_table_new_full(pointer_pair_hash, pointer_pair_equal,
                                 free_key, NULL);
}

#endif
