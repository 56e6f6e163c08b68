/*
 * Write gdb's commands that stop a program in the guest where it fails
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_GDB_SCRIPT_H
#define PERFVM_GDB_SCRIPT_H

#include "profiler/postmortem.h"
#include "vm/arch.h"

/* Linux calls this with the number and the siginfo of every signal. */
#define GDB_SIGNAL_SENDER "__send_signal_locked"

typedef struct GdbPlan {
    const Arch *arch;
    const char *kernel_symbols;     /* or NULL */
    const Postmortem *postmortem;
    uint64_t signal_sender;         /* where it is entered; 0 stops in main() */
    bool is_deadlock;
    int fatal_signal;               /* that killed the command itself, or 0 */
} GdbPlan;

char *gdb_script_write(const GdbPlan *plan);

#endif
