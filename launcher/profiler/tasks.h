/*
 * Track the command's threads and mappings, from perf's side-band records
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_TASKS_H
#define PERFVM_TASKS_H

#include "profiler/flow.h"

typedef struct Tasks Tasks;

typedef struct Process {
    Tasks *tasks;
    uint32_t pid;
    Ranges *mappings;   /* of Mapping */
    Ranges *files;      /* the same, but ignoring mappings with no binary */
    SuspendedStacks suspended;
} Process;

typedef struct Thread {
    Process *process;
    Flow flow;
    Block *stub;    /* the last block that ran, if that was a stub */
} Thread;

/* Is called just before @cpu stops running its thread. */
typedef void TasksLeaveFunc(void *opaque, uint16_t cpu);

Tasks *tasks_new(Code *code, CallStacks *stacks, bool collects_at_start,
                 TasksLeaveFunc *on_leave, void *opaque);

/* Queues the records of a JOURNAL_RING chunk for tasks_apply_records(). */
void tasks_queue_records(Tasks *tasks, uint16_t cpu, const char *bytes,
                         size_t size);

/* Returns false if a record has to wait for the guest to send a file. */
bool tasks_apply_records(Tasks *tasks);

/* The thread on @cpu, or NULL if that is not one of the command's */
Thread *tasks_running(const Tasks *tasks, uint16_t cpu);

/* Whether records were lost, because the kernel overran QEMU's copying */
bool tasks_have_gaps(const Tasks *tasks);

#endif
