/*
 * Run the profiler in a child process, fed through a pipe as the guest runs
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_PROFILER_PROCESS_H
#define PERFVM_PROFILER_PROCESS_H

#include "profiler/region.h"
#include "results/checkout.h"

/*
 * In a process of its own, the profiler keeps pace on another core, its memory
 * is freed with the run, and a malformed file from the guest can't crash the
 * launcher.
 */
typedef struct ProfilerProcess {
    pid_t pid;
    int journal, answer;    /* our ends of the pipes to it, and from it */
    char *journal_path;     /* the name by which QEMU opens @journal */
} ProfilerProcess;

bool profiler_process_start(ProfilerProcess *process, const Region *region,
                            const Checkout *checkout, GError **error);

/* Call this once QEMU has exited. Returns what profiler_finish() made. */
Result *profiler_process_finish(ProfilerProcess *process, GError **error);

#endif
