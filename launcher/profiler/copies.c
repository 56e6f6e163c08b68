/*
 * Recognize code that a program has copied out of a file
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "profiler/copies.h"

/*
 * Code that a JIT has generated is in no file, and searching for all of it
 * would take too long. These limits end the search.
 */
#define MAX_SEARCHED_BYTES (256 << 20)
#define MAX_COPIES 256

typedef struct Copy {
    const Mapping *original;
    uint32_t pid;
    uint64_t bias;      /* added to an address, gives the offset in @original */
} Copy;

static bool lacks_a_name(const Code *code, const Block *block)
{
    const Routine *routine = block->routine;

    return routine->role == ROLE_NAMELESS &&
           !guest_files_jit_name(code->guest_files, routine->pid,
                                 routine->address);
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

/*
 * Adds to @copies if a file has the block's code. Returns the bytes searched.
 */
static size_t search_files(const Code *code, GArray *copies, const Block *block)
{
    size_t searched = 0;

    for (size_t i = 0; i < code->files->len; i++) {
        const Mapping *file = code->files->pdata[i];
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

void copies_name_blocks(Code *code)
{
    g_autoptr(GArray) copies = g_array_new(false, false, sizeof(Copy));
    size_t searched = 0;

    for (size_t i = 0; i < code->blocks->len && copies->len < MAX_COPIES &&
                       searched < MAX_SEARCHED_BYTES; i++) {
        const Block *block = code->blocks->pdata[i];

        if (block->size >= sizeof(block->bytes) &&
            lacks_a_name(code, block) && !find_copy(copies, block)) {
            searched += search_files(code, copies, block);
        }
    }
    for (size_t i = 0; copies->len && i < code->blocks->len; i++) {
        Block *block = code->blocks->pdata[i];
        const Copy *copy = lacks_a_name(code, block) ? find_copy(copies, block)
                                                     : NULL;

        if (copy) {
            code_name_copy(code, block, copy->original,
                           block->place + copy->bias);
        }
    }
}
