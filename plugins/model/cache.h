/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A set-associative array of tags: a cache of lines, or a TLB of pages.
 *
 * Threads may share a Cache without a lock. A race can lose or duplicate a tag
 * within a set, which at worst costs a miss.
 */

#ifndef PERFVM_MODEL_CACHE_H
#define PERFVM_MODEL_CACHE_H

#include <stdbool.h>
#include <stdint.h>

#define LOAD(pointer)           __atomic_load_n(pointer, __ATOMIC_RELAXED)
#define STORE(pointer, value)   __atomic_store_n(pointer, value, \
                                                 __ATOMIC_RELAXED)

typedef enum Policy { POLICY_LRU, POLICY_FIFO, POLICY_RANDOM } Policy;

typedef struct Cache {
    /* Each set has its newest entry first. A tag is ~block, so 0 is empty. */
    uint64_t *tags;
    uint64_t set_mask;
    uint64_t ways;
    Policy policy;
    uint32_t random;
    void *memory;
} Cache;

/* @sets is a power of two. */
void cache_init(Cache *cache, uint32_t sets, uint32_t ways, Policy policy);
void cache_destroy(Cache *cache);

/* These two functions must not be used on a cache that threads share. */
void cache_clear(Cache *cache);
void cache_remove(Cache *cache, uint64_t first, uint64_t last);

bool cache_has(const Cache *cache, uint64_t block);

static inline uint64_t *cache_set(const Cache *cache, uint64_t block)
{
    return cache->tags + (block & cache->set_mask) * cache->ways;
}

/* Search and reorder in one pass: each entry moves down until the hit. */
static inline bool cache_access_lru(Cache *cache, uint64_t block)
{
    uint64_t *way = cache_set(cache, block), *end = way + cache->ways;
    uint64_t newer = ~block;

    do {
        uint64_t older = LOAD(way);

        STORE(way, newer);
        if (older == ~block) {
            return true;
        }
        newer = older;
    } while (++way < end);
    return false;
}

/* Choose the way that POLICY_RANDOM evicts. */
uint64_t cache_random_way(uint32_t *state, uint64_t ways);

/* An access under the FIFO or random policy, where a hit reorders nothing */
bool cache_access_unordered(Cache *cache, uint64_t block);

/* Returns whether it hit. Either way, the cache has @block afterwards. */
static inline bool cache_access(Cache *cache, uint64_t block)
{
    return cache->policy == POLICY_LRU ? cache_access_lru(cache, block)
                                       : cache_access_unordered(cache, block);
}

#endif
