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

void first_level_init(FirstLevel *cache, WayPool *pool, BlockShape shape,
                      uint32_t sets, uint32_t ways, Policy policy)
{
    *cache = (FirstLevel) {
        .shape = shape,
        .first_way = MAX(pool->count, 1),
        .set_mask = sets - 1,
        .ways = ways,
        .policy = policy,
        .fills = policy == POLICY_LRU ? NULL : g_new0(uint64_t, sets),
    };
    /* No cache is in use yet, so there is nothing to keep. */
    pool->count = cache->first_way + (size_t)sets * ways;
    g_free(pool->ways);
    pool->ways = g_new0(Way, pool->count);
}

void first_level_destroy(FirstLevel *cache)
{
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

bool first_level_search(FirstLevel *cache, Way *pool, uint64_t address,
                        uint64_t now)
{
    const BlockShape *shape = &cache->shape;
    uint64_t tag = address | shape->low_mask, oldest = UINT64_MAX;
    uint64_t set = address >> shape->bits & cache->set_mask;
    Way *first = pool + cache->first_way + set * cache->ways;
    Way *end = first + cache->ways, *way, *victim = first;
    bool hits;

    for (way = first; way < end && way->tag != tag; way++) {
        victim = way->last_use < oldest ? way : victim;
        oldest = MIN(oldest, way->last_use);
    }
    hits = way < end;
    if (!hits) {
        way = cache->fills ? first + unordered_victim(cache, set) : victim;
    }
    *way = (Way) { tag, now };
    cache->hints[address >> shape->hint_shift & shape->hint_mask] =
        way - pool <= UINT16_MAX ? way - pool : 0;
    return hits;
}
