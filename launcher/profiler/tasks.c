/*
 * Track the command's threads and mappings, from perf's side-band records
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <linux/perf_event.h>

#include "profiler/tasks.h"

/*
 * A perf record, with its trailing sample ID moved to the front. The layout
 * follows from the perf_event_attr that the guest's init opens.
 */
typedef struct Record {
    uint16_t cpu;
    uint32_t pid, tid;      /* of the thread that was running */
    uint64_t time;
    struct perf_event_header header;
    union {
        struct {
            uint32_t pid, tid;
            uint64_t start, length, offset;
            char path[];
        } mmap;
        struct {
            uint32_t pid, parent_pid, tid, parent_tid;
        } task;
    };
} Record;

#define SAMPLE_ID_BYTES 16

struct Tasks {
    Code *code;
    CallStacks *stacks;
    bool collects_at_start;
    TasksLeaveFunc *on_leave;
    void *opaque;
    GHashTable *threads, *processes;    /* by tid, and by pid */
    GQueue records;                     /* not applied yet */
    bool is_sorted, has_gaps;
    uint32_t running[UINT16_MAX + 1];   /* each CPU's tid, or 0 */
};

static void clear_process(void *opaque)
{
    Process *process = opaque;
    void *key = GUINT_TO_POINTER(process->pid);

    if (g_hash_table_lookup(process->tasks->processes, key) == process) {
        g_hash_table_remove(process->tasks->processes, key);
    }
    suspended_stacks_destroy(&process->suspended);
    g_tree_unref(process->mappings);
    g_tree_unref(process->files);
}

static void free_thread(void *opaque)
{
    Thread *thread = opaque;

    flow_destroy(&thread->flow);
    g_rc_box_release_full(thread->process, clear_process);
    g_free(thread);
}

Tasks *tasks_new(Code *code, CallStacks *stacks, bool collects_at_start,
                 TasksLeaveFunc *on_leave, void *opaque)
{
    Tasks *tasks = g_new0(Tasks, 1);

    tasks->code = code;
    tasks->stacks = stacks;
    tasks->collects_at_start = collects_at_start;
    tasks->on_leave = on_leave;
    tasks->opaque = opaque;
    tasks->threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread);
    tasks->processes = g_hash_table_new(NULL, NULL);
    return tasks;
}

static Thread *find_thread(const Tasks *tasks, uint32_t tid)
{
    return g_hash_table_lookup(tasks->threads, GUINT_TO_POINTER(tid));
}

static Process *find_process(const Tasks *tasks, uint32_t pid)
{
    return g_hash_table_lookup(tasks->processes, GUINT_TO_POINTER(pid));
}

Thread *tasks_running(const Tasks *tasks, uint16_t cpu)
{
    return find_thread(tasks, tasks->running[cpu]);
}

bool tasks_have_gaps(const Tasks *tasks)
{
    return tasks->has_gaps;
}

/*
 * The process has a copy of the mappings of @parent, or none if that is NULL.
 */
static Process *add_process(Tasks *tasks, uint32_t pid, const Process *parent)
{
    Process *process = g_rc_box_new0(Process);

    process->tasks = tasks;
    process->pid = pid;
    process->mappings = parent ? ranges_copy(parent->mappings) : ranges_new();
    process->files = parent ? ranges_copy(parent->files) : ranges_new();
    g_hash_table_insert(tasks->processes, GUINT_TO_POINTER(pid), process);
    return process;
}

static void add_thread(Tasks *tasks, uint32_t tid, Process *process,
                       const Thread *parent)
{
    Thread *thread = g_new0(Thread, 1);

    thread->process = process;
    flow_init(&thread->flow, tasks->stacks, &process->suspended,
              parent ? &parent->flow : NULL);
    thread->flow.is_toggled_on = parent ? parent->flow.is_toggled_on
                                        : tasks->collects_at_start;
    g_hash_table_insert(tasks->threads, GUINT_TO_POINTER(tid), thread);
}

static void apply_fork(Tasks *tasks, const Record *record)
{
    Process *parent = find_process(tasks, record->task.parent_pid);

    if (parent && record->task.pid == parent->pid) {
        add_thread(tasks, record->task.tid, g_rc_box_acquire(parent), NULL);
    } else {
        add_thread(tasks, record->task.tid,
                   add_process(tasks, record->task.pid, parent),
                   find_thread(tasks, record->task.parent_tid));
    }
}

static bool apply_mapping(Tasks *tasks, const Record *record)
{
    Process *process = find_process(tasks, record->mmap.pid);
    uint64_t start = record->mmap.start;
    Binary *binary = NULL;

    if (names_a_file(record->mmap.path) &&
        !guest_files_claim(tasks->code->guest_files, record->mmap.pid, start,
                           &binary)) {
        return false;
    }
    if (process) {
        Mapping *mapping = code_map(tasks->code, record->mmap.path, binary,
                                    start, record->mmap.offset);
        uint64_t end = start + record->mmap.length;

        ranges_set(process->mappings, start, end, mapping);
        if (binary) {
            ranges_set(process->files, start, end, mapping);
        }
    }
    return true;
}

static bool apply_record(Tasks *tasks, const Record *record)
{
    uint16_t misc = record->header.misc;

    tasks->running[record->cpu] = record->tid;
    switch (record->header.type) {
    case PERF_RECORD_MMAP:
        return apply_mapping(tasks, record);
    case PERF_RECORD_COMM:
        if (misc & PERF_RECORD_MISC_COMM_EXEC) {
            add_thread(tasks, record->tid,
                       add_process(tasks, record->pid, NULL), NULL);
        }
        break;
    case PERF_RECORD_FORK:
        apply_fork(tasks, record);
        break;
    case PERF_RECORD_EXIT:
        tasks->on_leave(tasks->opaque, record->cpu);
        g_hash_table_remove(tasks->threads, GUINT_TO_POINTER(record->task.tid));
        break;
    case PERF_RECORD_SWITCH:
        if (misc & PERF_RECORD_MISC_SWITCH_OUT) {
            tasks->on_leave(tasks->opaque, record->cpu);
            tasks->running[record->cpu] = 0;
        }
        break;
    }
    return true;
}

void tasks_queue_records(Tasks *tasks, uint16_t cpu, const char *bytes,
                         size_t size)
{
    struct perf_event_header header;

    tasks->has_gaps |= !size;
    for (; size >= sizeof(header); bytes += header.size, size -= header.size) {
        Record *record;
        size_t body;

        memcpy(&header, bytes, sizeof(header));
        if (header.size > size ||
            header.size < sizeof(header) + SAMPLE_ID_BYTES) {
            tasks->has_gaps = true;
            return;
        }
        body = header.size - SAMPLE_ID_BYTES;
        record = g_malloc0(sizeof(*record) + body + 1);
        record->cpu = cpu;
        memcpy(&record->pid, bytes + body, sizeof(record->pid));
        memcpy(&record->tid, bytes + body + 4, sizeof(record->tid));
        memcpy(&record->time, bytes + body + 8, sizeof(record->time));
        memcpy((char *)record + offsetof(Record, header), bytes, body);
        g_queue_push_tail(&tasks->records, record);
        tasks->is_sorted = false;
    }
}

static int by_time(const void *a, const void *b, void *unused)
{
    return ORDER(((const Record *)a)->time, ((const Record *)b)->time);
}

bool tasks_apply_records(Tasks *tasks)
{
    if (!tasks->is_sorted) {
        g_queue_sort(&tasks->records, by_time, NULL);
        tasks->is_sorted = true;
    }
    while (tasks->records.length &&
           apply_record(tasks, g_queue_peek_head(&tasks->records))) {
        g_free(g_queue_pop_head(&tasks->records));
    }
    return !tasks->records.length;
}
