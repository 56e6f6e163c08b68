/*
 * Look at the command's executable, before the guest runs it
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_EXECUTABLE_H
#define PERFVM_EXECUTABLE_H

#include "session/config.h"

/*
 * Returns its string tables, which have the mangled names of its symbols, each
 * with a NUL. There are none unless the host has it, as a 64-bit ELF file.
 */
GString *executable_read_symbols(const SessionConfig *config);

#endif
