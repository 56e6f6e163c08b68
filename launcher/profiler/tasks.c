/*
 * Which thread each CPU runs, and what its process has mapped
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <linux/perf_event.h>

#include "profiler/guest-files.h"
#include "profiler/tasks.h"

/* One of perf's records. guest/measure.c chooses what they hold. */
typedef struct Record {
    uint16_t cpu;
    uint32_t pid, tid;      /* that ran */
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

static GHashTable *threads, *processes;
static GQueue records;
static bool is_sorted, has_gaps, threads_start_on;
static uint32_t running[UINT16_MAX + 1];
static void (*leave)(uint16_t cpu);

static void clear_process(void *opaque)
{
    Process *process = opaque;
    void *key = GUINT_TO_POINTER(process->pid);

    if (g_hash_table_lookup(processes, key) == process) {
        g_hash_table_remove(processes, key);
    }
    suspended_end(&process->suspended);
    g_tree_unref(process->mappings);
    g_tree_unref(process->files);
}

static void free_thread(void *opaque)
{
    Thread *thread = opaque;

    flow_end(&thread->flow);
    g_rc_box_release_full(thread->process, clear_process);
    g_free(thread);
}

void tasks_init(bool collects_at_start, void (*on_leave)(uint16_t cpu))
{
    threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread);
    processes = g_hash_table_new(NULL, NULL);
    threads_start_on = collects_at_start;
    leave = on_leave;
}

static Thread *find_thread(uint32_t tid)
{
    return g_hash_table_lookup(threads, GUINT_TO_POINTER(tid));
}

static Process *find_process(uint32_t pid)
{
    return g_hash_table_lookup(processes, GUINT_TO_POINTER(pid));
}

Thread *tasks_running(uint16_t cpu)
{
    return find_thread(running[cpu]);
}

bool tasks_have_gaps(void)
{
    return has_gaps;
}

/* These two start empty, or as a copy of @parent. */
static Process *add_process(uint32_t pid, const Process *parent)
{
    Process *process = g_rc_box_new0(Process);

    process->pid = pid;
    process->mappings = parent ? ranges_copy(parent->mappings) : ranges_new();
    process->files = parent ? ranges_copy(parent->files) : ranges_new();
    g_hash_table_insert(processes, GUINT_TO_POINTER(pid), process);
    return process;
}

static void add_thread(uint32_t tid, Process *process, const Thread *parent)
{
    Thread *thread = g_new0(Thread, 1);

    thread->process = process;
    flow_init(&thread->flow, &process->suspended,
              parent ? &parent->flow : NULL);
    thread->flow.is_toggled_on = parent ? parent->flow.is_toggled_on
                                        : threads_start_on;
    g_hash_table_insert(threads, GUINT_TO_POINTER(tid), thread);
}

static void apply_fork(const Record *record)
{
    Process *parent = find_process(record->task.parent_pid);

    if (parent && record->task.pid == parent->pid) {
        add_thread(record->task.tid, g_rc_box_acquire(parent), NULL);
    } else {
        add_thread(record->task.tid, add_process(record->task.pid, parent),
                   find_thread(record->task.parent_tid));
    }
}

static bool apply_mapping(const Record *record)
{
    Process *process = find_process(record->mmap.pid);
    uint64_t start = record->mmap.start;
    Binary *binary = NULL;

    if (names_a_file(record->mmap.path) &&
        !guest_files_claim(record->mmap.pid, start, &binary)) {
        return false;
    }
    if (process) {
        Mapping *mapping = code_map(record->mmap.path, binary, start,
                                    record->mmap.offset);
        uint64_t end = start + record->mmap.length;

        ranges_set(process->mappings, start, end, mapping);
        if (binary) {
            ranges_set(process->files, start, end, mapping);
        }
    }
    return true;
}

static bool apply(const Record *record)
{
    uint16_t misc = record->header.misc;

    running[record->cpu] = record->tid;
    switch (record->header.type) {
    case PERF_RECORD_MMAP:
        return apply_mapping(record);
    case PERF_RECORD_COMM:
        if (misc & PERF_RECORD_MISC_COMM_EXEC) {
            add_thread(record->tid, add_process(record->pid, NULL), NULL);
        }
        break;
    case PERF_RECORD_FORK:
        apply_fork(record);
        break;
    case PERF_RECORD_EXIT:
        leave(record->cpu);
        g_hash_table_remove(threads, GUINT_TO_POINTER(record->task.tid));
        break;
    case PERF_RECORD_SWITCH:
        if (misc & PERF_RECORD_MISC_SWITCH_OUT) {
            leave(record->cpu);
            running[record->cpu] = 0;
        }
        break;
    }
    return true;
}

void tasks_take_ring(uint16_t cpu, const char *bytes, size_t size)
{
    struct perf_event_header header;

    has_gaps |= !size;
    for (; size >= sizeof(header); bytes += header.size, size -= header.size) {
        Record *record;
        size_t body;

        memcpy(&header, bytes, sizeof(header));
        if (header.size > size ||
            header.size < sizeof(header) + SAMPLE_ID_BYTES) {
            has_gaps = true;
            return;
        }
        body = header.size - SAMPLE_ID_BYTES;
        record = g_malloc0(sizeof(*record) + body + 1);
        record->cpu = cpu;
        memcpy(&record->pid, bytes + body, sizeof(record->pid));
        memcpy(&record->tid, bytes + body + 4, sizeof(record->tid));
        memcpy(&record->time, bytes + body + 8, sizeof(record->time));
        memcpy((char *)record + offsetof(Record, header), bytes, body);
        g_queue_push_tail(&records, record);
        is_sorted = false;
    }
}

static int by_time(const void *a, const void *b, void *unused)
{
    return ORDER(((const Record *)a)->time, ((const Record *)b)->time);
}

bool tasks_catch_up(void)
{
    if (!is_sorted) {
        g_queue_sort(&records, by_time, NULL);
        is_sorted = true;
    }
    while (records.length && apply(g_queue_peek_head(&records))) {
        g_free(g_queue_pop_head(&records));
    }
    return !records.length;
}
