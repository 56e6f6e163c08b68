/*
 * Open DWARF data, including forms that libdw can't open by itself
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_DWARF_FILE_H
#define PERFVM_DWARF_FILE_H

#include <elfutils/libdw.h>

/*
 * Both modify @elf, which must be mapped privately, and return NULL on failure.
 */
Dwarf *dwarf_file_open(Elf *elf);
/* Opens the file into which dwz has moved what several debug files share. */
Dwarf *dwarf_file_open_shared(Elf *elf);

#endif
