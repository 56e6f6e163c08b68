/*
 * Track the command's threads and mappings, from perf's side-band records
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <linux/perf_event.h>

#include "profiler/tasks.h"
#include "results/text.h"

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
        struct {
            uint32_t pid, tid;
            char name[];
        } comm;
    };
} Record;

#define SAMPLE_ID_BYTES 16
#define MAX_COMM_LENGTH 15

struct Tasks {
    Code *code;
    CallStacks *stacks;
    const Region *region;
    TasksHooks hooks;
    GHashTable *matched;                /* a set of the region's patterns */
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
    heap_end_process(&process->heap);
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

Tasks *tasks_new(Code *code, CallStacks *stacks, const Region *region,
                 TasksHooks hooks)
{
    Tasks *tasks = g_new0(Tasks, 1);

    tasks->code = code;
    tasks->stacks = stacks;
    tasks->region = region;
    tasks->hooks = hooks;
    tasks->matched = g_hash_table_new(NULL, NULL);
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

size_t tasks_count_threads(const Tasks *tasks)
{
    return g_hash_table_size(tasks->threads);
}

void tasks_end(Tasks *tasks)
{
    GHashTableIter each;
    void *thread;

    for (g_hash_table_iter_init(&each, tasks->threads);
         g_hash_table_iter_next(&each, NULL, &thread);) {
        tasks->hooks.on_exit(tasks->hooks.opaque, thread);
    }
}

/* With no patterns, every name matches. */
static bool matches(Tasks *tasks, char **patterns, const char *name)
{
    bool any = !*patterns;

    for (; name && *patterns; patterns++) {
        if (g_pattern_match_simple(*patterns, name)) {
            g_hash_table_add(tasks->matched, *patterns);
            any = true;
        }
    }
    return any;
}

char *tasks_describe_unmatched(const Tasks *tasks)
{
    char **lists[] = { tasks->region->processes, tasks->region->threads };

    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        const char *what = i ? "thread" : "process";

        for (char **pattern = lists[i]; *pattern; pattern++) {
            if (!g_hash_table_contains(tasks->matched, *pattern)) {
                return g_strdup_printf("no %s that ran matches --%s %s", what,
                                       what, text_quoted(*pattern));
            }
        }
    }
    return NULL;
}

static void name_thread(Tasks *tasks, Thread *thread, const char *name)
{
    Process *process = thread->process;
    char **programs = tasks->region->processes;

    thread->group = tally_group(tasks->stacks->tally, process->program, name);
    process->is_selected = matches(tasks, programs, process->program);
    process->is_selected |= matches(tasks, programs, process->executable);
    thread->is_selected = process->is_selected &&
                          matches(tasks, tasks->region->threads, name);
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
    process->program = parent ? parent->program : result_text("[unknown]");
    if (parent) {
        process->executable = parent->executable;
        process->machine = parent->machine;
        process->heap.has_allocator = parent->heap.has_allocator;
    }
    g_hash_table_insert(tasks->processes, GUINT_TO_POINTER(pid), process);
    return process;
}

/*
 * The thread starts in the system call of its @creator, which may be NULL. It
 * goes on with that thread's calls if it @is_copy, as after a fork.
 */
static Thread *add_thread(Tasks *tasks, uint32_t tid, Process *process,
                          const Thread *creator, bool is_copy)
{
    const Flow *parent = creator && is_copy ? &creator->flow : NULL;
    Thread *thread = g_new0(Thread, 1);

    thread->process = process;
    thread->tid = tid;
    if (creator) {
        thread->trap = creator->trap;
    }
    flow_init(&thread->flow, tasks->stacks, &process->suspended, parent);
    thread->flow.is_toggled_on = parent ? parent->is_toggled_on
                                        : tasks->region->collects_at_start;
    name_thread(tasks, thread, creator && creator->tid != tid
                               ? creator->group->name : process->program);
    g_hash_table_insert(tasks->threads, GUINT_TO_POINTER(tid), thread);
    return thread;
}

static void apply_fork(Tasks *tasks, const Record *record)
{
    Process *parent = find_process(tasks, record->task.parent_pid);
    bool is_thread = parent && record->task.pid == parent->pid;
    Thread *thread = add_thread(
        tasks, record->task.tid,
        is_thread ? g_rc_box_acquire(parent)
                  : add_process(tasks, record->task.pid, parent),
        find_thread(tasks, record->task.parent_tid), !is_thread);

    thread->trap.is_new = false;
}

static void apply_comm(Tasks *tasks, const Record *record)
{
    const char *name = result_text(record->comm.name);
    Thread *thread = find_thread(tasks, record->comm.tid);

    if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC) {
        Process *process = add_process(tasks, record->pid, NULL);

        process->program = name;
        add_thread(tasks, record->tid, process,
                   find_thread(tasks, record->tid), false);
    } else if (thread) {
        name_thread(tasks, thread, name);
    }
}

/* An exec maps the executable first. The kernel cuts a program's name short. */
static void note_executable(Tasks *tasks, Process *process, Thread *thread,
                            const Mapping *mapping)
{
    process->executable = mapping->name;
    if (strlen(process->program) == MAX_COMM_LENGTH &&
        g_str_has_prefix(mapping->name, process->program)) {
        process->program = mapping->name;
    }
    if (thread) {
        name_thread(tasks, thread, thread->group->name);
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
            process->machine = binary_machine(binary);
        }
        if (!process->executable) {
            note_executable(tasks, process, find_thread(tasks, record->tid),
                            mapping);
        }
    }
    return true;
}

static void apply_exit(Tasks *tasks, uint32_t tid)
{
    const Thread *thread = find_thread(tasks, tid);

    if (thread) {
        tasks->hooks.on_exit(tasks->hooks.opaque, thread);
        g_hash_table_remove(tasks->threads, GUINT_TO_POINTER(tid));
    }
}

static bool apply_record(Tasks *tasks, const Record *record)
{
    uint16_t misc = record->header.misc;

    tasks->running[record->cpu] = record->tid;
    switch (record->header.type) {
    case PERF_RECORD_MMAP:
        return apply_mapping(tasks, record);
    case PERF_RECORD_COMM:
        apply_comm(tasks, record);
        break;
    case PERF_RECORD_FORK:
        apply_fork(tasks, record);
        break;
    case PERF_RECORD_EXIT:
        tasks->hooks.on_leave(tasks->hooks.opaque, record->cpu);
        apply_exit(tasks, record->task.tid);
        break;
    case PERF_RECORD_SWITCH:
        if (misc & PERF_RECORD_MISC_SWITCH_OUT) {
            tasks->hooks.on_leave(tasks->hooks.opaque, record->cpu);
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
