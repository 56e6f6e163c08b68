/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A CPU's first-level caches and TLBs: what happens when a hint fails.
 */

#include <glib.h>

#include "first-level.h"

BlockShape block_shape(uint32_t bytes, unsigned hint_shift)
{
    return (BlockShape) {
        g_bit_nth_lsf(bytes, -1), bytes - 1, hint_shift,
        (HINTS - 1) & ~((bytes - 1) >> hint_shift)
    };
}

void first_level_init(FirstLevel *cache, BlockShape shape, uint32_t sets,
                      uint32_t ways, Policy policy)
{
    *cache = (FirstLevel) {
        .shape = shape,
        .sets = g_new0(Way, (size_t)sets * ways),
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
    g_free(cache->fills);
}

/* A set fills from its end, as a Cache's does, so that they draw alike. */
static size_t unordered_victim(FirstLevel *cache, uint64_t set)
{
    uint64_t fills = cache->fills[set]++;

    return cache->policy == POLICY_RANDOM && fills >= cache->ways
           ? cache_random_way(&cache->random, cache->ways)
           : cache->ways - 1 - fills % cache->ways;
}

/* The way that has @tag, or else the one that was used longest ago */
static inline Way *find(Way *set, uint32_t ways, uint64_t tag)
{
    const unsigned way_bits = g_bit_storage(ways - 1);
    uint64_t oldest[2] = { UINT64_MAX, UINT64_MAX };

#pragma GCC unroll 8
    for (uint32_t way = 0; way < ways; way++) {
        uint64_t age = (set[way].last_use << way_bits) + way;

        if (G_UNLIKELY(set[way].tag == tag)) {
            return &set[way];
        }
        oldest[way % 2] = MIN(oldest[way % 2], age);
    }
    return &set[MIN(oldest[0], oldest[1]) & ((1 << way_bits) - 1)];
}

bool first_level_search(FirstLevel *cache, uint64_t address, uint64_t now)
{
    const BlockShape *shape = &cache->shape;
    uint64_t tag = address | shape->low_mask;
    uint64_t index = address >> shape->bits & cache->set_mask;
    Way *set = cache->sets + index * cache->ways;
    /* With the usual numbers of ways, the search has no loop. */
    Way *way = cache->ways == 8 ? find(set, 8, tag) :
               cache->ways == 4 ? find(set, 4, tag) :
               find(set, cache->ways, tag);
    bool hits = way->tag == tag;

    if (!hits && cache->fills) {
        way = set + unordered_victim(cache, index);
    }
    *way = (Way) { tag, now };
    cache->hints[address >> shape->hint_shift & shape->hint_mask] = way;
    return hits;
}
