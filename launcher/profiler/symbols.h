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
    const struct Symbol *alias;     /* the next at that address, or NULL */
} Symbol;

/*
 * Of Symbol. @code has the file, which is also open as @elf. @debug has its
 * debug file, or is -1.
 */
Ranges *symbols_read(Elf *elf, int code, int debug);

/* As a programmer knows it. A compiler's clones go by their original. */
const char *symbols_demangle(const char *name, bool is_go,
                             bool with_parameters);

/* Or NULL */
Elf_Scn *elf_find_section(Elf *elf, const char *name);

#endif
