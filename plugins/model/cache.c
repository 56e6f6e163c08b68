/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A set-associative array of tags.
 */

#include <glib.h>

#include "cache.h"

#define HOST_LINE_BYTES 64

void cache_init(Cache *cache, uint32_t sets, uint32_t ways, Policy policy)
{
    /* Align by hand, since only calloc() leaves the unused pages untouched. */
    char *memory = g_malloc0((size_t)sets * ways * sizeof(uint64_t) +
                             HOST_LINE_BYTES);

    *cache = (Cache) {
        .memory = memory,
        .tags = (uint64_t *)(memory + -(uintptr_t)memory % HOST_LINE_BYTES),
        .set_mask = sets - 1,
        .ways = ways,
        .policy = policy,
    };
}

void cache_destroy(Cache *cache)
{
    g_free(cache->memory);
}

uint64_t cache_random_way(uint32_t *state, uint64_t ways)
{
    uint32_t next = LOAD(state) * 1664525 + 1013904223;

    STORE(state, next);
    return next * ways >> 32;
}

void cache_clear(Cache *cache)
{
    memset(cache->tags, 0,
           (cache->set_mask + 1) * cache->ways * sizeof(*cache->tags));
}

void cache_remove(Cache *cache, uint64_t first, uint64_t last)
{
    for (uint64_t i = 0; i <= MIN(last - first, cache->set_mask); i++) {
        uint64_t *set = cache_set(cache, first + i), kept = 0;

        for (uint64_t way = 0; way < cache->ways; way++) {
            uint64_t tag = set[way];

            set[way] = 0;
            if (~tag - first > last - first) {
                set[kept++] = tag;
            }
        }
    }
}

bool cache_has(const Cache *cache, uint64_t block)
{
    const uint64_t *set = cache_set(cache, block);

    for (uint64_t way = 0; way < cache->ways; way++) {
        if (LOAD(&set[way]) == ~block) {
            return true;
        }
    }
    return false;
}

bool cache_access_unordered(Cache *cache, uint64_t block)
{
    uint64_t *set = cache_set(cache, block);

    if (cache_has(cache, block)) {
        return true;
    }
    if (cache->policy == POLICY_RANDOM && LOAD(&set[cache->ways - 1])) {
        STORE(&set[cache_random_way(&cache->random, cache->ways)], ~block);
        return false;
    }
    return cache_access_lru(cache, block);
}
