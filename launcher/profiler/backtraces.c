/*
 * Keep the call stacks of threads that were killed, and describe them
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "profiler/backtraces.h"
#include "profiler/rows.h"

/* The threads that were killed last tell the most of how a command ended. */
#define MAX_THREADS 64
#define MAX_FRAMES 40

typedef struct Backtrace {
    uint32_t pid, tid;
    const ThreadGroup *group;
    Trap trap;
    uint64_t sp;
    GPtrArray *files;   /* as list_files(), if there is a postmortem */
    size_t depth;       /* of which the first MAX_FRAMES are kept */
    const Block *blocks[MAX_FRAMES];    /* the innermost first */
} Backtrace;

struct Backtraces {
    GQueue threads;
    GHashTable *exited;     /* the pids that have called exit_group() */
    size_t dropped;
    Postmortem *postmortem;
    GPtrArray *exited_files;    /* of the process that has exited last */
};

Backtraces *backtraces_new(Postmortem *postmortem)
{
    Backtraces backtraces = {
        .exited = g_hash_table_new(NULL, NULL), .postmortem = postmortem
    };

    return g_memdup2(&backtraces, sizeof(backtraces));
}

static void add_block(Backtrace *trace, const Block *block)
{
    if (block && trace->depth++ < MAX_FRAMES) {
        trace->blocks[trace->depth - 1] = block;
    }
}

static void add_stack(Backtrace *trace, const FlowState *state)
{
    const Block *block = state->last;

    add_block(trace, block);
    /* The dynamic loader jumps to _start, and is no caller of it. */
    for (uint32_t i = state->stack->depth;
         i-- && (!block || g_strcmp0(block->routine->name, "_start"));) {
        block = state->stack->frames[i].link->site;
        add_block(trace, block);
    }
}

/* The other threads of a process that exits are killed, but have not failed. */
static void note_exit_of_process(Backtraces *backtraces, uint32_t pid)
{
    g_hash_table_add(backtraces->exited, GUINT_TO_POINTER(pid));
    for (GList *each = backtraces->threads.head, *next; each; each = next) {
        next = each->next;
        if (((Backtrace *)each->data)->pid == pid) {
            g_free(each->data);
            g_queue_delete_link(&backtraces->threads, each);
        }
    }
}

/*
 * A thread has crashed if it dies in a fault, or in signalling itself. Some C
 * libraries block signals meanwhile, and the thread dies as it unblocks them.
 */
static bool has_crashed(const Backtrace *trace)
{
    static const char *const causes[] = {
        "page fault", "exception", "kill", "tkill", "tgkill", "rt_sigprocmask",
        NULL
    };

    return trace->trap.cause &&
           g_strv_contains(causes, trace->trap.cause->name);
}

static void drop_one(GQueue *threads)
{
    GList *each = threads->head;

    while (each->next && has_crashed(each->data)) {
        each = each->next;
    }
    each = each->next ? each : threads->head;
    g_free(each->data);
    g_queue_delete_link(threads, each);
}

/* Returns the mappings of the process's binaries, with the program's first. */
static GPtrArray *list_files(const Process *process)
{
    GPtrArray *files = ranges_values(process->files);

    for (size_t i = 0; i < files->len; i++) {
        if (((Mapping *)files->pdata[i])->name == process->executable) {
            g_ptr_array_insert(files, 0, g_ptr_array_remove_index(files, i));
        }
    }
    return files;
}

static bool is_users_program(const GPtrArray *files)
{
    return files && files->len && ((Mapping *)files->pdata[0])->is_own;
}

void backtraces_add(Backtraces *backtraces, const Thread *thread)
{
    const GArray *interrupted = thread->flow.interrupted;
    uint32_t pid = thread->process->pid;
    Backtrace trace = {
        pid, thread->tid, thread->group, thread->trap,
        thread->flow.now.kernel_sp,
        backtraces->postmortem ? list_files(thread->process) : NULL
    };

    if (trace.trap.cause && g_str_equal(trace.trap.cause->name, "exit_group")) {
        note_exit_of_process(backtraces, pid);
        /* The user's program is of more interest than the shell around it. */
        if (is_users_program(trace.files) ||
            !is_users_program(backtraces->exited_files)) {
            backtraces->exited_files = trace.files;
        }
    }
    if (thread->trap.trait == CALL_EXITS ||
        g_hash_table_contains(backtraces->exited, GUINT_TO_POINTER(pid))) {
        return;
    }
    add_stack(&trace, &thread->flow.now);
    for (size_t i = interrupted->len; i--;) {
        add_stack(&trace, &g_array_index(interrupted, FlowState, i));
    }
    g_queue_push_tail(&backtraces->threads, g_memdup2(&trace, sizeof(trace)));
    if (backtraces->threads.length > MAX_THREADS) {
        drop_one(&backtraces->threads);
        backtraces->dropped++;
    }
}

static void add_line(GPtrArray *lines, char *text)
{
    g_ptr_array_add(lines, (char *)result_text(text));
    g_free(text);
}

static char *describe_frame(const Code *code, const Block *block,
                            size_t unretired)
{
    const Function *function = &code_describe_routine(code,
                                                      block->routine)->function;
    Position position = rows_position_at_end(code, block, unretired);
    GString *text = g_string_new("    ");

    if (position.inlined) {
        g_string_append_printf(text, "%s, inlined in ", position.inlined);
    }
    g_string_append(text, function->name);
    if (position.source && position.line) {
        g_string_append_printf(text, " at %s:%u", position.source,
                               position.line);
    } else {
        g_string_append_printf(text, " in %s", function->file);
    }
    return g_string_free(text, false);
}

static int crashed_first(const void *a, const void *b, void *unused)
{
    return ORDER(has_crashed(b), has_crashed(a)) ?:
           ORDER(((const Backtrace *)a)->tid, ((const Backtrace *)b)->tid);
}

/*
 * With no crash, take the youngest process, since the others are likely to be
 * waiting for it.
 */
static void fill_postmortem(Backtraces *backtraces)
{
    Postmortem *postmortem = backtraces->postmortem;
    const Backtrace *chosen = g_queue_peek_head(&backtraces->threads);

    if (!chosen) {
        if (backtraces->exited_files) {
            postmortem_add_files(postmortem, backtraces->exited_files);
        }
        return;
    }
    postmortem->has_crashed = has_crashed(chosen);
    if (!postmortem->has_crashed) {
        chosen = g_queue_peek_tail(&backtraces->threads);
    }
    postmortem_add_files(postmortem, chosen->files);
    for (GList *each = backtraces->threads.head; each; each = each->next) {
        const Backtrace *trace = each->data;

        if (trace->pid == chosen->pid && trace->depth) {
            postmortem_add_thread(postmortem, chosen->files, trace->blocks[0],
                                  trace->trap.unretired, trace->sp);
        }
    }
}

void backtraces_describe(Backtraces *backtraces, const Code *code,
                         GPtrArray *lines)
{
    g_queue_sort(&backtraces->threads, crashed_first, NULL);
    if (backtraces->postmortem) {
        fill_postmortem(backtraces);
    }
    for (GList *each = backtraces->threads.head; each; each = each->next) {
        const Backtrace *trace = each->data;
        const Routine *cause = trace->trap.cause;

        add_line(lines, g_strdup_printf(
            "thread %u (%s) of %s%s%s", trace->tid, trace->group->name,
            trace->group->program, cause ? ", in the kernel for " : "",
            cause ? cause->name : ""));
        for (size_t i = 0; i < MIN(trace->depth, MAX_FRAMES); i++) {
            add_line(lines, describe_frame(code, trace->blocks[i],
                                           i ? 0 : trace->trap.unretired));
        }
        if (trace->depth > MAX_FRAMES) {
            add_line(lines, g_strdup_printf("    and %zu more",
                                            trace->depth - MAX_FRAMES));
        }
    }
    if (backtraces->dropped && backtraces->threads.length == MAX_THREADS) {
        add_line(lines, g_strdup_printf("and %zu more threads",
                                        backtraces->dropped));
    }
}
