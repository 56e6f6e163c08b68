/*
 * Open debug data in the forms that libdw can't
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_DWARF_FILE_H
#define PERFVM_DWARF_FILE_H

#include <elfutils/libdw.h>

/* These change @elf, which must be mapped privately. NULL on a failure. */
Dwarf *dwarf_file_open(Elf *elf);
/* For what dwz has moved out of several files */
Dwarf *dwarf_file_open_shared(Elf *elf);

#endif
