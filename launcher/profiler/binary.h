/*
 * A program or library that the guest has sent, with its debug files
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_BINARY_H
#define PERFVM_BINARY_H

#include "profiler/symbols.h"
#include "protocol/findings.h"
#include "results/profile.h"

typedef struct Binary Binary;

/* Closes @fds, of which any may be -1. NULL unless the code is ELF. */
Binary *binary_open(const int fds[FILE_ROLES]);

/* The address that the linker gave to this offset in the file */
uint64_t binary_address(const Binary *binary, uint64_t offset);

/* Or NULL */
const Symbol *binary_symbol(const Binary *binary, uint64_t address);
const char *binary_demangle(const Binary *binary, const Symbol *symbol);
Position binary_position(Binary *binary, uint64_t address);

/* What tells it from another build. For glibc, that starts with its version. */
char *binary_identity(const Binary *binary, const char *name);

#endif
