/*
 * The files that the guest sends, and which mapping has which
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_GUEST_FILES_H
#define PERFVM_GUEST_FILES_H

#include "profiler/binary.h"

void guest_files_init(const Checkout *checkout);

/* Takes a REQUEST_SEND with @size bytes of data. Any program can forge one. */
bool guest_files_take(const JournalRequest *request, size_t size,
                      GError **error);

/*
 * Returns false if the guest has yet to say what is in this mapping. If not,
 * sets @binary, perhaps to NULL.
 */
bool guest_files_claim(uint32_t pid, uint64_t start, Binary **binary);

/* From now on, no mapping waits. */
void guest_files_give_up(void);

bool guest_files_are_done(void);
bool guest_files_have_gaps(void);

/* What a JIT's map calls this address so far, or NULL */
const char *guest_files_name_jit_code(uint32_t pid, uint64_t address);

#endif
