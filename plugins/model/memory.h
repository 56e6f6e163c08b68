/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the model knows of each page and line of RAM, for all CPUs.
 *
 * A cache chooses a line's set by its virtual address, as if the kernel
 * coloured its pages, but the line's key also identifies its page of RAM. A
 * page that the kernel has cleared counts as a new one. So counts don't depend
 * on which pages the kernel hands out, and yet no process hits on another's
 * private line.
 */

#ifndef PERFVM_MODEL_MEMORY_H
#define PERFVM_MODEL_MEMORY_H

#include "cache.h"

#define FRAME_BITS  12
#define CHUNK_BITS  24
#define CHUNKS      (1 << 16)
/*
 * The low bits of a key, which select the set, and which a colour leaves alone
 */
#define SET_BITS    26

#define GOLDEN_RATIO 0x9e3779b97f4a7c15ull

typedef struct Frame {
    uint32_t user_page;     /* hash of its user-mode address, or 0 */
    uint32_t generation;
} Frame;

typedef struct Chunk {
    Frame frames[1 << (CHUNK_BITS - FRAME_BITS)];
    uint32_t holders[];     /* see coherence.h */
} Chunk;

typedef struct Memory {
    unsigned line_bits;
    bool has_holders;
    Chunk *chunks[CHUNKS];
} Memory;

Chunk *memory_add_chunk(Memory *memory, Chunk **place);
void memory_destroy(Memory *memory);

static inline Chunk *memory_chunk(Memory *memory, uint64_t offset)
{
    Chunk **place = &memory->chunks[(offset >> CHUNK_BITS) % CHUNKS];

    return __atomic_load_n(place, __ATOMIC_ACQUIRE) ?:
           memory_add_chunk(memory, place);
}

static inline uint32_t *memory_holders(Memory *memory, uint64_t offset)
{
    return &memory_chunk(memory, offset)->holders[
        offset % (1 << CHUNK_BITS) >> memory->line_bits];
}

/*
 * The "colour" to XOR into the line numbers at @address, which is at @offset in
 * RAM. A kernel store to a user page through another address is taken to clear
 * or fill that page, and so starts a new generation with a new colour.
 */
static inline uint64_t memory_colour(Memory *memory, uint64_t address,
                                     uint64_t offset, bool by_user,
                                     bool is_store)
{
    Frame *frame = &memory_chunk(memory, offset)->frames[
        offset % (1 << CHUNK_BITS) >> FRAME_BITS];
    uint32_t page = (address >> FRAME_BITS) * GOLDEN_RATIO >> 32 | 1;
    uint32_t user_page = LOAD(&frame->user_page);
    uint64_t generation = LOAD(&frame->generation);

    if (by_user && !user_page) {
        STORE(&frame->user_page, page);
    } else if (!by_user && is_store && user_page && user_page != page) {
        STORE(&frame->user_page, 0);
        STORE(&frame->generation, ++generation);
    }
    return ((offset >> FRAME_BITS) + 1 + (generation << 32)) * GOLDEN_RATIO >>
           SET_BITS << SET_BITS;
}

#endif
