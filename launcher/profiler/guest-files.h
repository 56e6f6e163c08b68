/*
 * Receive the binaries and JIT maps that the guest sends
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_GUEST_FILES_H
#define PERFVM_GUEST_FILES_H

#include "profiler/binary.h"

typedef struct GuestFiles GuestFiles;

GuestFiles *guest_files_new(const Checkout *checkout);

/*
 * Handles a REQUEST_SEND with @size bytes of data. Any program in the guest
 * can forge such a request, so its contents are not trusted.
 */
bool guest_files_receive(GuestFiles *files, const JournalRequest *request,
                         size_t size, GError **error);

/*
 * Sets *@binary to the file that process @pid has mapped at @start, or to NULL
 * if the guest could not send it. Returns false if the guest has not reported
 * that mapping yet, in which case the caller must try again later.
 */
bool guest_files_claim(GuestFiles *files, uint32_t pid, uint64_t start,
                       Binary **binary);

/* Stops waiting for the guest. Later mappings will have no binary. */
void guest_files_give_up(GuestFiles *files);

/* Whether the guest has said that it will send nothing more */
bool guest_files_are_done(const GuestFiles *files);
/* Whether some mappings lack a binary because reports were lost */
bool guest_files_have_gaps(const GuestFiles *files);

/* The name that /tmp/perf-PID.map has so far given to @address, or NULL */
const char *guest_files_jit_name(GuestFiles *files, uint32_t pid,
                                 uint64_t address);

/* The kernel's function at @address, or NULL */
const Symbol *guest_files_kernel_symbol(GuestFiles *files, uint64_t address);

#endif
