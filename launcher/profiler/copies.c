/*
 * Recognize code that a program has copied out of a file
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "profiler/code.h"
#include "profiler/copies.h"
#include "profiler/guest-files.h"

/* A JIT's own code is in no file, so searches for it must end. */
#define MAX_SEARCHED_BYTES (256 << 20)
#define MAX_COPIES 256

typedef struct Copy {
    const Mapping *original;
    uint32_t pid;
    uint64_t bias;      /* from an address to its offset in that file */
} Copy;

static bool lacks_a_name(const Block *block)
{
    const Routine *routine = block->routine;

    return routine->role == ROLE_NAMELESS &&
           !guest_files_name_jit_code(routine->pid, routine->address);
}

static const Copy *find_copy(const GArray *copies, const Block *block)
{
    FOR_EACH(Copy, copy, copies) {
        if (copy->pid == block->routine->pid &&
            code_is_at(block, copy->original, block->place + copy->bias)) {
            return copy;
        }
    }
    return NULL;
}

/* Returns how many bytes it has looked at. */
static size_t search(GArray *copies, const Block *block)
{
    size_t searched = 0;

    for (size_t i = 0; i < code_files->len; i++) {
        const Mapping *file = code_files->pdata[i];
        uint64_t offset = binary_search(file->binary, block->bytes,
                                        sizeof(block->bytes), &searched);
        Copy copy = { file, block->routine->pid, offset - block->place };

        if (offset) {
            g_array_append_val(copies, copy);
            break;
        }
    }
    return searched;
}

void copies_name(void)
{
    g_autoptr(GArray) copies = g_array_new(false, false, sizeof(Copy));
    size_t searched = 0;

    for (size_t i = 0; i < code_blocks->len && copies->len < MAX_COPIES &&
                       searched < MAX_SEARCHED_BYTES; i++) {
        const Block *block = code_blocks->pdata[i];

        if (block->end - block->place >= sizeof(block->bytes) &&
            lacks_a_name(block) && !find_copy(copies, block)) {
            searched += search(copies, block);
        }
    }
    for (size_t i = 0; copies->len && i < code_blocks->len; i++) {
        Block *block = code_blocks->pdata[i];
        const Copy *copy = lacks_a_name(block) ? find_copy(copies, block)
                                               : NULL;

        if (copy) {
            code_name_copy(block, copy->original, block->place + copy->bias);
        }
    }
}
