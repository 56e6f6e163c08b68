/*
 * A program or library that the guest has sent, with its debug files
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_BINARY_H
#define PERFVM_BINARY_H

#include "profiler/symbols.h"
#include "protocol/code-messages.h"
#include "results/checkout.h"
#include "results/profile.h"

typedef struct Binary Binary;

/* Closes @fds, of which any may be -1. Returns NULL if the code isn't ELF. */
Binary *binary_open(const Checkout *checkout, const int fds[FILE_ROLES]);

/* ELF's number for its architecture, or EM_NONE for 32-bit code */
uint16_t binary_machine(const Binary *binary);

/* The address that the linker gave to this offset in the file */
uint64_t binary_address(const Binary *binary, uint64_t offset);

/* Added to the linker's address of some code, gives its offset in the file. */
uint64_t binary_code_bias(const Binary *binary);

/* Writes the file of code to @fd. Returns false on an error. */
bool binary_copy(const Binary *binary, int fd);

/* The symbol that covers @address, or NULL */
const Symbol *binary_symbol(const Binary *binary, uint64_t address);
const char *binary_demangle(const Binary *binary, const Symbol *symbol,
                            bool with_parameters);

/*
 * As positions_find(). All code in a file with no line table is taken to be the
 * user's.
 */
Position binary_position(const Binary *binary, uint64_t address, bool *is_own);
/* Why some of its debug data can't be read, or NULL */
const char *binary_debug_problem(const Binary *binary);

bool binary_has_bytes(const Binary *binary, uint64_t offset, const void *bytes,
                      size_t size);
/*
 * Returns the file offset of @bytes if an executable segment has them exactly
 * once, or else 0. Adds the number of bytes searched to *@searched.
 */
uint64_t binary_search(const Binary *binary, const void *bytes, size_t size,
                       size_t *searched);
/* Hashes the instruction at a file @offset, ignoring any address in it. */
uint32_t binary_opcode(const Binary *binary, uint64_t offset, size_t length);

/* Describes the build by its ID or checksum, and for glibc by its version. */
char *binary_identity(const Binary *binary, const char *name);

#endif
