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
    uint32_t tid;
    const ThreadGroup *group;
    Trap trap;
    size_t depth;       /* of which the first MAX_FRAMES are kept */
    const Block *blocks[MAX_FRAMES];    /* the innermost first */
} Backtrace;

struct Backtraces {
    GQueue threads;
};

Backtraces *backtraces_new(void)
{
    return g_new0(Backtraces, 1);
}

static void add_block(Backtrace *trace, const Block *block)
{
    if (block && trace->depth++ < MAX_FRAMES) {
        trace->blocks[trace->depth - 1] = block;
    }
}

static void add_stack(Backtrace *trace, const FlowState *state)
{
    add_block(trace, state->last);
    for (uint32_t i = state->stack->depth; i--;) {
        add_block(trace, state->stack->frames[i].link->site);
    }
}

void backtraces_add(Backtraces *backtraces, const Thread *thread)
{
    const GArray *interrupted = thread->flow.interrupted;
    Backtrace trace = { thread->tid, thread->group, thread->trap };

    if (thread->trap.trait == CALL_EXITS) {
        return;
    }
    add_stack(&trace, &thread->flow.now);
    for (size_t i = interrupted->len; i--;) {
        add_stack(&trace, &g_array_index(interrupted, FlowState, i));
    }
    g_queue_push_tail(&backtraces->threads, g_memdup2(&trace, sizeof(trace)));
    if (backtraces->threads.length > MAX_THREADS) {
        g_free(g_queue_pop_head(&backtraces->threads));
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

static int by_tid(const void *a, const void *b, void *unused)
{
    return ORDER(((const Backtrace *)a)->tid, ((const Backtrace *)b)->tid);
}

void backtraces_describe(Backtraces *backtraces, const Code *code,
                         GPtrArray *lines)
{
    g_queue_sort(&backtraces->threads, by_tid, NULL);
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
}
