/*
 * The process that turns QEMU's journal into a result, as the guest runs
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_PROFILER_H
#define PERFVM_PROFILER_H

#include "profiler/region.h"
#include "results/checkout.h"

/*
 * As a process of its own it keeps pace on another core, its state ends with
 * the run, and no file of the guest's can take the launcher down with it.
 */
typedef struct Profiler {
    pid_t pid;
    int journal, answer;
    char *journal_path;     /* for QEMU */
} Profiler;

bool profiler_start(Profiler *profiler, const Region *region,
                    const Checkout *checkout, GError **error);

/* For when QEMU has ended. The result is as replay_finish() has it. */
Result *profiler_finish(Profiler *profiler, GError **error);

#endif
