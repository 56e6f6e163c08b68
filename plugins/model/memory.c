/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Allocate the model's records of guest RAM in chunks, as they are first used
 */

#include <glib.h>

#include "memory.h"

Chunk *memory_add_chunk(Memory *memory, Chunk **place)
{
    size_t lines = memory->has_holders << (CHUNK_BITS - memory->line_bits);
    Chunk *chunk = g_malloc0(sizeof(Chunk) + lines * sizeof(uint32_t));

    if (!g_atomic_pointer_compare_and_exchange(place, NULL, chunk)) {
        g_free(chunk);
    }
    return g_atomic_pointer_get(place);
}

void memory_destroy(Memory *memory)
{
    for (int i = 0; i < CHUNKS; i++) {
        g_free(memory->chunks[i]);
    }
}
