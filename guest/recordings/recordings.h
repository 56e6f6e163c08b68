/*
 * Keep perf's recordings readable after the guest that made them has gone
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_GUEST_RECORDINGS_H
#define PERFVM_GUEST_RECORDINGS_H

#include "guest/util/util.h"

/* Save JIT maps and programs beside each recording that this run has made. */
void symbol_files_save(void);
/* Put the files saved beside @recording back where perf looks for them. */
bool symbol_files_restore(const char *recording);

/*
 * Get the guest ready for perf to read @recording, and exit. If the recording
 * has stacks to unwind, standard input has perf script's list of its mappings.
 */
__attribute__((noreturn)) void reader_prepare(const char *recording);

#endif
