/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A CPU's first-level caches: the slow path, for when a hint fails */

#include <glib.h>

#include "first-level.h"

BlockShape block_shape(uint32_t bytes, unsigned hint_shift)
{
    return (BlockShape) {
        g_bit_nth_lsf(bytes, -1), bytes - 1,
        (HINTS - 1) & ~((bytes - 1) >> hint_shift)
    };
}

void first_level_init(FirstLevel *cache, uint32_t sets, uint32_t ways,
                      Policy policy)
{
    *cache = (FirstLevel) {
        .sets = g_new0(Way, (size_t)sets * ways),
        .keys = g_new0(uint64_t, (size_t)sets * ways),
        .set_mask = sets - 1,
        .ways = ways,
        .policy = policy,
        .fills = policy == POLICY_LRU ? NULL : g_new0(uint64_t, sets),
    };
    for (int i = 0; i < HINTS; i++) {
        cache->hints[i] = cache->sets;
    }
}

void first_level_destroy(FirstLevel *cache)
{
    g_free(cache->sets);
    g_free(cache->keys);
    g_free(cache->fills);
}

/*
 * The victim under the FIFO or random policy. A set fills from its last way, as
 * in a Cache, so that both evict the same lines.
 */
static size_t unordered_victim(FirstLevel *cache, uint64_t set)
{
    uint64_t fills = cache->fills[set]++;

    return cache->policy == POLICY_RANDOM && fills >= cache->ways
           ? cache_random_way(&cache->random, cache->ways)
           : cache->ways - 1 - fills % cache->ways;
}

/* The way that has @key, or else the one that was used longest ago */
static inline size_t find_way(const Way *set, const uint64_t *keys,
                              uint32_t ways, uint64_t key)
{
    const unsigned way_bits = g_bit_storage(ways - 1);
    uint64_t oldest[2] = { UINT64_MAX, UINT64_MAX };

#pragma GCC unroll 8
    for (uint32_t way = 0; way < ways; way++) {
        uint64_t age = (set[way].last_use << way_bits) + way;

        if (G_UNLIKELY(keys[way] == key)) {
            return way;
        }
        oldest[way % 2] = MIN(oldest[way % 2], age);
    }
    return MIN(oldest[0], oldest[1]) & ((1 << way_bits) - 1);
}

Way *first_level_access(FirstLevel *cache, uint64_t key, uint64_t now,
                        bool *hits)
{
    uint64_t index = key & cache->set_mask;
    Way *set = cache->sets + index * cache->ways;
    uint64_t *keys = cache->keys + index * cache->ways;
    /* Constant numbers of ways let the compiler unroll the usual searches. */
    size_t way = cache->ways == 8 ? find_way(set, keys, 8, ~key) :
                 cache->ways == 4 ? find_way(set, keys, 4, ~key) :
                 find_way(set, keys, cache->ways, ~key);

    *hits = keys[way] == ~key;
    if (!*hits && cache->fills) {
        way = unordered_victim(cache, index);
    }
    keys[way] = ~key;
    set[way].last_use = now;
    return &set[way];
}
