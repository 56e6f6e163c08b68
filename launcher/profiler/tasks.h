/*
 * Track the command's threads and mappings, from perf's side-band records
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_TASKS_H
#define PERFVM_TASKS_H

#include "profiler/heap.h"
#include "profiler/kernel.h"
#include "profiler/region.h"

typedef struct Tasks Tasks;

typedef struct Process {
    Tasks *tasks;
    uint32_t pid;
    Ranges *mappings;   /* of Mapping */
    Ranges *files;      /* the same, but ignoring mappings with no binary */
    SuspendedStacks suspended;
    /* A script's @program is its own name, and @executable its interpreter. */
    const char *program, *executable;
    uint16_t machine;   /* as binary_machine() */
    bool is_selected;   /* by --process */
    ProcessHeap heap;
} Process;

typedef enum ThreadTimer { TIMER_UNUSED, TIMER_OFF, TIMER_ON } ThreadTimer;

typedef struct Thread {
    Process *process;
    uint32_t tid;
    ThreadGroup *group;
    bool is_selected;   /* by --thread, and its process too */
    Trap trap;
    size_t unretired;   /* what its last block gave back since that trap */
    AllocatorCall allocator_call;
    ThreadTimer timer;  /* a harness's, if each thread has one */
    Flow flow;
    Block *stub;    /* the last block that ran, if that was a stub */
} Thread;

typedef struct TasksHooks {
    /* Is called just before @cpu stops running its thread. */
    void (*on_leave)(void *opaque, uint16_t cpu);
    void (*on_exit)(void *opaque, const Thread *thread);
    void *opaque;
} TasksHooks;

Tasks *tasks_new(Code *code, CallStacks *stacks, const Region *region,
                 TasksHooks hooks);

/* Calls on_exit for the threads that are left. */
void tasks_end(Tasks *tasks);

size_t tasks_count_threads(const Tasks *tasks);

/* Describes an unmatched pattern of --process or --thread, or returns NULL. */
char *tasks_describe_unmatched(const Tasks *tasks);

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
