/*
 * What a debugger needs to know of the process that has failed
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "profiler/code.h"
#include "profiler/postmortem.h"

void postmortem_add_files(Postmortem *postmortem, GPtrArray *mappings)
{
    for (size_t i = 0; i < MIN(mappings->len, POSTMORTEM_FILES); i++) {
        const Mapping *mapping = mappings->pdata[i];
        LoadedFile *file = &postmortem->files[i];

        if (!binary_copy(mapping->binary, file->fd)) {
            return;
        }
        file->offset = binary_code_bias(mapping->binary) - mapping->bias;
        postmortem->file_count++;
    }
}

/* All processes share a Block, but each has the file at its own address. */
static uint64_t address_of(const Block *block, GPtrArray *mappings)
{
    for (size_t i = 0; block->routine->role != ROLE_NAMELESS && block->file &&
                       i < mappings->len; i++) {
        const Mapping *mapping = mappings->pdata[i];

        if (mapping->binary == block->file->binary) {
            return block->offset - mapping->bias;
        }
    }
    return block->place;
}

void postmortem_add_thread(Postmortem *postmortem, GPtrArray *mappings,
                           const Block *block, size_t unretired, uint64_t sp)
{
    LastPlace place = { .next_pc = address_of(block, mappings), .sp = sp };

    for (size_t i = 0; i + unretired < block->insns; i++) {
        place.pc = place.next_pc;
        place.next_pc += block->lengths[i];
    }
    if (postmortem->thread_count < POSTMORTEM_THREADS) {
        postmortem->threads[postmortem->thread_count++] = place;
    }
}
