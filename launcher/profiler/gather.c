/*
 * Turn a snapshot into a Measurement, merging routines of the same name
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "profiler/gather.h"
#include "profiler/rows.h"
#include "results/hashing.h"

typedef struct MergedFunction {
    Function function;
    uint32_t index;
} MergedFunction;

typedef struct Gathering {
    const Code *code;
    GHashTable *by_name, *by_routine;
    GPtrArray *all;
} Gathering;

/* Finds or adds the function for the routine with this @index. */
static MergedFunction *function_of(Gathering *g, uint32_t index)
{
    Routine *routine = g->code->routines->pdata[index];
    MergedFunction *found = g_hash_table_lookup(g->by_routine, routine);
    MergedFunction key = { 0 };

    if (found) {
        return found;
    }
    key.function = code_describe_routine(g->code, routine)->function;
    found = g_hash_table_lookup(g->by_name, &key);
    if (!found) {
        found = g_memdup2(&key, sizeof(key));
        g_hash_table_add(g->by_name, found);
        g_ptr_array_add(g->all, found);
    }
    g_hash_table_insert(g->by_routine, routine, found);
    return found;
}

static int busiest_first(const void *first, const void *second)
{
    const Function *a = *(Function **)first, *b = *(Function **)second;

    return ORDER(b->instructions, a->instructions) ?:
           strcmp(a->file, b->file) ?: strcmp(a->name, b->name);
}

static void list_functions(Gathering *g, const Rows *rows, Measurement *run)
{
    FOR_EACH(Line, line, rows->lines) {
        function_of(g, line->function)->function.instructions +=
            line->costs.of[JOURNAL_INSNS];
    }
    FOR_EACH(Arc, arc, rows->arcs) {
        function_of(g, arc->callee);
        function_of(g, arc->caller == NO_INDEX ? arc->callee : arc->caller);
    }
    FOR_EACH(Context, context, rows->contexts) {
        function_of(g, context->function);
    }
    FOR_EACH(Trait, trait, rows->traits) {
        MergedFunction *listed = g_hash_table_lookup(
            g->by_routine, g->code->routines->pdata[trait->routine]);

        if (listed) {
            listed->function.shape += trait->shape;
            listed->function.is_own |= trait->is_own;
        }
    }
    g_ptr_array_sort(g->all, busiest_first);
    for (size_t i = 0; i < g->all->len; i++) {
        MergedFunction *merged = g->all->pdata[i];

        merged->index = i;
        g_array_append_val(run->functions, merged->function);
    }
}

static int order_lines(const void *first, const void *second)
{
    const Line *a = first, *b = second;

    return ORDER(a->function, b->function) ?:
           position_order(&a->position, &b->position);
}

static void merge_lines(Gathering *g, GArray *lines)
{
    Line *kept = (Line *)lines->data;
    size_t count = 0;

    FOR_EACH(Line, line, lines) {
        line->function = function_of(g, line->function)->index;
    }
    g_array_sort(lines, order_lines);
    FOR_EACH(Line, line, lines) {
        if (count && !order_lines(&kept[count - 1], line)) {
            costs_add(&kept[count - 1].costs, &line->costs);
        } else {
            kept[count++] = *line;
        }
    }
    g_array_set_size(lines, count);
}

static int order_arcs(const void *first, const void *second)
{
    const Arc *a = first, *b = second;

    return ORDER(a->caller, b->caller) ?: ORDER(a->callee, b->callee) ?:
           position_order(&a->position, &b->position);
}

static void merge_arcs(Gathering *g, GArray *arcs)
{
    Arc *kept = (Arc *)arcs->data;
    size_t count = 0;

    FOR_EACH(Arc, arc, arcs) {
        arc->callee = function_of(g, arc->callee)->index;
        if (arc->caller != NO_INDEX) {
            arc->caller = function_of(g, arc->caller)->index;
        }
        /*
         * A call between two blocks of JIT code has turned out to be recursion,
         * whose cost the outer call already includes.
         */
        if (arc->caller == arc->callee) {
            arc->costs = (Costs) { { 0 } };
        }
    }
    g_array_sort(arcs, order_arcs);
    FOR_EACH(Arc, arc, arcs) {
        if (count && !order_arcs(&kept[count - 1], arc)) {
            kept[count - 1].count += arc->count;
            costs_add(&kept[count - 1].costs, &arc->costs);
        } else {
            kept[count++] = *arc;
        }
    }
    g_array_set_size(arcs, count);
}

static guint hash_context(const void *key)
{
    const Context *context = key;

    return context->parent * 65599 + context->function;
}

static gboolean are_same_context(const void *a, const void *b)
{
    return !memcmp(a, b, offsetof(Context, costs));
}

static void merge_contexts(Gathering *g, GArray *contexts)
{
    g_autoptr(GHashTable) set = g_hash_table_new(hash_context,
                                                 are_same_context);
    g_autofree uint32_t *moved_to = g_new(uint32_t, contexts->len);
    Context *all = (Context *)contexts->data;
    size_t count = 0;

    for (size_t i = 0; i < contexts->len; i++) {
        Context context = all[i], *same;

        context.function = function_of(g, context.function)->index;
        if (context.parent != NO_INDEX) {
            context.parent = moved_to[context.parent];
        }
        same = g_hash_table_lookup(set, &context);
        if (same) {
            costs_add(&same->costs, &context.costs);
        } else {
            same = &all[count++];
            *same = context;
            g_hash_table_add(set, same);
        }
        moved_to[i] = same - all;
    }
    g_array_set_size(contexts, count);
}

static uint64_t rounded_quotient(uint64_t total, uint64_t iterations)
{
    return total / iterations + (total % iterations > (iterations - 1) / 2);
}

/*
 * Divides a row's costs, and adds them to the @sum of the rows before it. It is
 * that sum which is rounded, so that the rows still add up to the total.
 */
static void divide_costs(Costs *costs, Costs *sum, uint64_t iterations)
{
    for (int i = 0; i < EVENTS; i++) {
        uint64_t before = sum->of[i];

        sum->of[i] += costs->of[i];
        if (i != EVENT_PEAK_HEAP_BYTES) {
            costs->of[i] = rounded_quotient(sum->of[i], iterations) -
                           rounded_quotient(before, iterations);
        }
    }
}

/*
 * A function's contexts are rounded from the same sum as its lines, which are
 * sorted by function, so that the two still agree.
 */
static void divide_rows(const Rows *rows, Measurement *run)
{
    Function *functions = (Function *)run->functions->data;
    g_autofree Costs *sums = g_new0(Costs, run->functions->len);
    uint32_t previous = NO_INDEX;
    Costs lines = { { 0 } };

    FOR_EACH(Function, function, run->functions) {
        function->instructions = 0;
    }
    FOR_EACH(Line, line, rows->lines) {
        if (line->function != previous) {
            sums[line->function] = lines;
            previous = line->function;
        }
        divide_costs(&line->costs, &lines, run->iterations);
        functions[line->function].instructions += line->costs.of[JOURNAL_INSNS];
    }
    FOR_EACH(Arc, arc, rows->arcs) {
        divide_costs(&arc->costs, &(Costs) { { 0 } }, run->iterations);
        arc->count = rounded_quotient(arc->count, run->iterations);
    }
    FOR_EACH(Context, context, rows->contexts) {
        divide_costs(&context->costs, &sums[context->function],
                     run->iterations);
    }
}

static void add_count(GArray *counts, int event, const Costs *totals,
                      uint64_t events, uint64_t iterations)
{
    uint64_t total = totals->of[event];
    Count count = { event_name(event), total, total };

    if (iterations && event != EVENT_PEAK_HEAP_BYTES) {
        count.value = rounded_quotient(total, iterations);
    }
    if (events >> event & 1) {
        g_array_append_val(counts, count);
    }
}

/* Each count of the kernel follows that of user mode. */
static void add_counts(GArray *counts, const Costs *totals, uint64_t events,
                       uint64_t iterations)
{
    for (int i = 0; i < EVENT_KERNEL; i++) {
        add_count(counts, i, totals, events, iterations);
        if (i < JOURNAL_EVENTS) {
            add_count(counts, EVENT_KERNEL + i, totals, events, iterations);
        }
    }
}

static int by_names(const void *first, const void *second)
{
    const ThreadGroup *a = first, *b = second;

    return strcmp(a->program, b->program) ?: strcmp(a->name, b->name);
}

static int busiest_thread_first(const void *first, const void *second)
{
    const ThreadCounts *a = first, *b = second;

    return ORDER(g_array_index(b->counts, Count, 0).total,
                 g_array_index(a->counts, Count, 0).total);
}

/* A snapshot that was put together from several may have a group twice. */
static void add_threads(Measurement *run, GArray *groups, uint64_t events)
{
    const ThreadGroup *end = (ThreadGroup *)groups->data + groups->len;

    g_array_sort(groups, by_names);
    FOR_EACH(ThreadGroup, group, groups) {
        Costs totals = costs_finalize(group->costs);
        ThreadCounts thread = { group->program, group->name };

        if (group + 1 != end && !by_names(group, group + 1)) {
            costs_add(&group[1].costs, &group->costs);
        } else if (!costs_are_zero(&totals)) {
            thread.counts = g_array_new(false, false, sizeof(Count));
            add_counts(thread.counts, &totals,
                       (events | 1 << JOURNAL_INSNS) &
                       ~(1 << EVENT_PEAK_HEAP_BYTES), run->iterations);
            g_array_append_val(run->threads, thread);
        }
    }
    g_array_sort(run->threads, busiest_thread_first);
}

static void add_totals(Measurement *run, const Rows *rows, uint64_t events)
{
    Costs totals = { { 0 } };

    FOR_EACH(Line, line, rows->lines) {
        costs_add(&totals, &line->costs);
    }
    add_counts(run->counts, &totals, events, run->iterations);
    for (int i = 0; i < EVENTS; i++) {
        if (events >> i & 1) {
            g_array_append_val(run->profile->events, i);
        }
    }
}

Measurement *gather_measurement(const Code *code, const Snapshot *snapshot,
                                uint64_t events, uint64_t iterations)
{
    g_autoptr(GHashTable) by_name = pointer_pair_table_new(NULL);
    g_autoptr(GHashTable) by_routine = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    Rows rows = rows_make(code, snapshot);
    g_autoptr(GArray) lines = rows.lines, arcs = rows.arcs;
    g_autoptr(GArray) contexts = rows.contexts;
    Gathering g = { code, by_name, by_routine, all };
    Measurement *run = measurement_new();

    run->iterations = iterations;
    add_totals(run, &rows, events);
    add_threads(run, snapshot->groups, events);
    list_functions(&g, &rows, run);
    g_array_unref(rows.traits);
    merge_lines(&g, lines);
    merge_arcs(&g, arcs);
    merge_contexts(&g, contexts);
    if (iterations) {
        divide_rows(&rows, run);
    }
    FOR_EACH(Line, line, lines) {
        profile_add_line(run->profile, line);
    }
    FOR_EACH(Arc, arc, arcs) {
        profile_add_arc(run->profile, arc);
    }
    FOR_EACH(Context, context, contexts) {
        profile_add_context(run->profile, context);
    }
    FOR_EACH(Function, function, run->functions) {
        profile_add_code(run->profile, function);
    }
    return run;
}
