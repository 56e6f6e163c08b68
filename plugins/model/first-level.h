/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A CPU's first-level caches, where nearly every access hits.
 *
 * They behave as a Cache does, but a hit needs no search and no reordering. A
 * table of hints maps a virtual address to the way that last held it, and the
 * way records its time of use. A way's key identifies the line that it holds.
 * Its tag only validates hints, so clearing the tag costs a search, not a miss.
 */

#ifndef PERFVM_MODEL_FIRST_LEVEL_H
#define PERFVM_MODEL_FIRST_LEVEL_H

#include "cache.h"

#define HINTS 4096

#define NO_TAG 0

typedef struct Way {
    uint64_t tag;       /* the last address of its line */
    uint64_t last_use;
} Way;

/* The masks for a block, which is a cache line or the smallest page */
typedef struct BlockShape {
    unsigned bits;
    uint64_t low_mask;
    /* The hint of an address is at address >> hint_shift & hint_mask. */
    uint64_t hint_mask;
} BlockShape;

typedef struct FirstLevel {
    Way *hints[HINTS];
    Way *sets;
    uint64_t *keys;     /* the line in each way, encoded as a Cache's tags */
    uint64_t set_mask;
    uint32_t ways;
    Policy policy;
    uint64_t *fills;    /* misses in each set so far; NULL under LRU */
    uint32_t random;
} FirstLevel;

/* Any @hint_shift works, so a caller can shift by a constant. */
BlockShape block_shape(uint32_t bytes, unsigned hint_shift);

/* @sets is a power of two. */
void first_level_init(FirstLevel *cache, uint32_t sets, uint32_t ways,
                      Policy policy);
void first_level_destroy(FirstLevel *cache);

static inline size_t first_level_size(const FirstLevel *cache)
{
    return (cache->set_mask + 1) * cache->ways;
}

/* Returns the way that has @key afterwards. The caller sets its tag. */
Way *first_level_access(FirstLevel *cache, uint64_t key, uint64_t now,
                        bool *hits);

#endif
