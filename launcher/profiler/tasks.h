/*
 * Which thread each CPU runs, and what its process has mapped
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_TASKS_H
#define PERFVM_TASKS_H

#include "profiler/flow.h"

typedef struct Process {
    uint32_t pid;
    Ranges *files;      /* as the next, but no other mapping covers one */
    Ranges *mappings;
    Suspended suspended;
} Process;

typedef struct Thread {
    Process *process;
    Flow flow;
    Block *stub;    /* the last block, if it was one */
} Thread;

/* @on_leave is called before a CPU stops running a thread. */
void tasks_init(bool collects_at_start, void (*on_leave)(uint16_t cpu));

/* Takes a JOURNAL_RING. Its records take effect in tasks_catch_up(). */
void tasks_take_ring(uint16_t cpu, const char *bytes, size_t size);

/* Returns false if it has to wait for the guest to send a file. */
bool tasks_catch_up(void);

/* NULL if it runs none of the command's. */
Thread *tasks_running(uint16_t cpu);

/* Whether the kernel wrote more than QEMU could copy */
bool tasks_have_gaps(void);

#endif
