/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A set-associative array of tags.
 */

#include <glib.h>

#include "cache.h"

#define LOAD(pointer)           __atomic_load_n(pointer, __ATOMIC_RELAXED)
#define STORE(pointer, value)   __atomic_store_n(pointer, value, \
                                                 __ATOMIC_RELAXED)

void cache_init(Cache *cache, uint32_t sets, uint32_t ways, Policy policy)
{
    *cache = (Cache) {
        .tags = g_new0(uint64_t, (size_t)sets * ways),
        .set_mask = sets - 1,
        .ways = ways,
        .policy = policy,
    };
}

void cache_destroy(Cache *cache)
{
    g_free(cache->tags);
}

uint64_t cache_random_way(uint32_t *state, uint64_t ways)
{
    uint32_t next = LOAD(state) * 1664525 + 1013904223;

    STORE(state, next);
    return next * ways >> 32;
}

bool cache_access_unordered(Cache *cache, uint64_t block)
{
    uint64_t *set = cache_set(cache, block);

    for (uint64_t way = 0; way < cache->ways; way++) {
        if (LOAD(&set[way]) == ~block) {
            return true;
        }
    }
    if (cache->policy == POLICY_RANDOM && LOAD(&set[cache->ways - 1])) {
        STORE(&set[cache_random_way(&cache->random, cache->ways)], ~block);
        return false;
    }
    return cache_access_lru(cache, block);
}
