/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A CPU's first-level caches and TLBs, where nearly every access hits.
 *
 * They behave as a Cache does, but a hit searches and moves nothing: a hint
 * leads from an address to the way that last had it, and the way notes the time
 * of its use.
 */

#ifndef PERFVM_MODEL_FIRST_LEVEL_H
#define PERFVM_MODEL_FIRST_LEVEL_H

#include "cache.h"

#define HINTS 4096

typedef struct Way {
    uint64_t tag;       /* the last address of its line or page, or 0 */
    uint64_t last_use;
} Way;

/* Of a line or a page */
typedef struct BlockShape {
    unsigned bits;
    uint64_t low_mask;
    /* The hint of an address is at address >> hint_shift & hint_mask. */
    unsigned hint_shift;
    uint64_t hint_mask;
} BlockShape;

typedef struct FirstLevel {
    Way *hints[HINTS];
    BlockShape shape;
    Way *sets;
    uint64_t set_mask;
    uint32_t ways;
    Policy policy;
    uint64_t *fills;    /* how many each set has had, unless it is LRU */
    uint32_t random;
} FirstLevel;

/* Any @hint_shift works, so a caller can shift by a constant. */
BlockShape block_shape(uint32_t bytes, unsigned hint_shift);

/* @sets is a power of two. */
void first_level_init(FirstLevel *cache, BlockShape shape, uint32_t sets,
                      uint32_t ways, Policy policy);
void first_level_destroy(FirstLevel *cache);

bool first_level_search(FirstLevel *cache, uint64_t address, uint64_t now);

/* Returns whether it hit. Either way, the cache has @address afterwards. */
static inline bool first_level_access(FirstLevel *cache, uint64_t address,
                                      uint64_t now)
{
    const BlockShape *shape = &cache->shape;
    Way *way = cache->hints[address >> shape->hint_shift & shape->hint_mask];

    if (way->tag != (address | shape->low_mask)) {
        return first_level_search(cache, address, now);
    }
    way->last_use = now;
    return true;
}

#endif
