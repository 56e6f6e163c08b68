/*
 * The functions of an ELF file, by address
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_SYMBOLS_H
#define PERFVM_SYMBOLS_H

#include <libelf.h>
#include <stdbool.h>

#include "profiler/ranges.h"

typedef struct Symbol {
    const char *name;   /* as the file has it; NULL for a linker's stub */
    uint64_t start;
    const struct Symbol *alias;     /* another name for it, or NULL */
} Symbol;

/*
 * Returns a map from addresses to Symbol. @code is a descriptor of the file
 * that is open as @elf, and @debug is one of its debug file, or -1.
 */
Ranges *symbols_read(Elf *elf, int code, int debug);

/*
 * Returns the name as the source has it, interned. A compiler's clones, such as
 * f.isra.0 and f.cold, get the name of the original.
 */
const char *symbols_demangle(const char *name, bool is_go,
                             bool with_parameters);

/* Returns NULL if there is no such section. */
Elf_Scn *elf_find_section(Elf *elf, const char *name);

#endif
