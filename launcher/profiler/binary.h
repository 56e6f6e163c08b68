/*
 * A program or library that the guest has sent, with its debug files
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_BINARY_H
#define PERFVM_BINARY_H

#include "profiler/symbols.h"
#include "protocol/findings.h"
#include "results/checkout.h"
#include "results/profile.h"

typedef struct Binary Binary;

/* Closes @fds, of which any may be -1. NULL unless the code is ELF. */
Binary *binary_open(const Checkout *checkout, const int fds[FILE_ROLES]);

/* The address that the linker gave to this offset in the file */
uint64_t binary_address(const Binary *binary, uint64_t offset);

/* Or NULL */
const Symbol *binary_symbol(const Binary *binary, uint64_t address);
const char *binary_demangle(const Binary *binary, const Symbol *symbol,
                            bool with_parameters);

/* As positions_find(). In a file with no lines, all passes for the user's. */
Position binary_position(const Binary *binary, uint64_t address, bool *is_own);
/* Why some of its debug data can't be read, or NULL */
const char *binary_gap(const Binary *binary);

bool binary_has_bytes(const Binary *binary, uint64_t offset, const void *bytes,
                      size_t size);
/* Their offset if its code has them just once, or 0. Adds to *@searched. */
uint64_t binary_search(const Binary *binary, const void *bytes, size_t size,
                       size_t *searched);
/* A hash of an instruction, without the addresses in it */
uint32_t binary_opcode(const Binary *binary, uint64_t address, size_t length);

/* What tells it from another build. For glibc, that starts with its version. */
char *binary_identity(const Binary *binary, const char *name);

#endif
