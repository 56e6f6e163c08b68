/*
 * Charge the kernel's work to the system call, fault or interrupt that asked
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_KERNEL_H
#define PERFVM_KERNEL_H

#include "profiler/flow.h"

typedef struct Kernel Kernel;

/* What some system calls tell about a program */
typedef enum CallTrait {
    CALL_IS_PLAIN,
    CALL_TAKES_MEMORY,
    CALL_READS_CLOCK,
    CALL_SETS_TIMER,
    CALL_SLEEPS,
    CALL_EXITS,
} CallTrait;

/* Why a thread has last entered the kernel */
typedef struct Trap {
    Routine *cause;         /* NULL if that is not known */
    CallTrait trait;
    size_t unretired;       /* as in Link */
    bool is_new;            /* no work has been charged to it yet */
} Trap;

/* One CPU's work in the kernel that is yet to be charged. It starts zeroed. */
typedef struct KernelWork {
    Costs costs;
    GArray *shares;         /* with --kernel-functions: by function */
    GArray *functions;      /* the indices of those that have a share */
    const struct KernelBlock *last;
} KernelWork;

Kernel *kernel_new(Code *code, Tally *tally);

/* @machine is that of the thread's program, as binary_machine() has it. */
Trap kernel_find_trap(Kernel *kernel, const JournalTrap *trap,
                      uint16_t machine);

/* For --kernel-functions: take a JOURNAL_BLOCK, and JOURNAL_KERNEL_ENTRIES. */
void kernel_add_block(Kernel *kernel, const JournalBlock *block);
void kernel_add_entries(Kernel *kernel, KernelWork *work, const uint32_t *words,
                        size_t count);

/* Charges @work as a call from where @now is, or from nowhere if it is NULL. */
void kernel_charge(Kernel *kernel, const KernelWork *work, const Trap *trap,
                   const FlowState *now);
void kernel_clear_work(KernelWork *work);

#endif
