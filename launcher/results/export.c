/*
 * Export results in Callgrind's format, or as folded stacks
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <inttypes.h>

#include "results/export.h"
#include "results/profile.h"

#define UNKNOWN_SOURCE "???"

/* Callgrind's names where it has the event, so that viewers know them */
static const char *const short_names[EVENTS] = {
    "Ir", "Cycles", "Branches", "Bm", "I1mr", "D1m", "LLm", "ItlbMisses",
    "DtlbMisses", "ContendedMisses",
    "Allocations", "AllocatedBytes", "PeakHeapBytes", "PageFaults",
    "KernelIr", "KernelCycles", "KernelBranches", "KernelBm", "KernelI1mr",
    "KernelD1m", "KernelLLm", "KernelItlbMisses", "KernelDtlbMisses",
    "KernelContendedMisses",
};

/* KCachegrind would derive these from events that we don't tell apart. */
#define ESTIMATES "event: L1m = I1mr + D1m\n" \
                  "event: CEst = Ir + 10 Bm + 10 I1mr + 10 D1m + 100 LLm\n"

enum { OBJECTS, SOURCES, FUNCTIONS, NAME_KINDS };

static const char *const own_keys[] = { "ob", "fl", "fn" };
static const char *const callee_keys[] = { "cob", "cfi", "cfn" };

typedef struct Writer {
    GString *out;
    GHashTable *numbers[NAME_KINDS];
    bool has_event[EVENTS];
    const Measurement *run;
    Position *homes;    /* where each function of that run starts */
    uint32_t function;
    const char *source;
} Writer;

/* Callgrind's name compression: a name is written once, and then by number. */
static void add_name(Writer *w, const char *key, int kind, const char *name)
{
    GHashTable *numbers = w->numbers[kind];
    size_t number = (size_t)g_hash_table_lookup(numbers, name);
    g_autofree char *shown = number ? NULL : text_printable(*name ? name : "?");

    if (!number) {
        number = g_hash_table_size(numbers) + 1;
        g_hash_table_insert(numbers, (char *)name, (void *)number);
    }
    g_string_append_printf(w->out, "%s=(%zu)%s%s\n", key, number,
                           shown ? " " : "", shown ?: "");
}

static const char *home_of(const Writer *w, uint32_t function)
{
    return w->homes[function].source ?: UNKNOWN_SOURCE;
}

/*
 * Viewers identify a function by source and name alone, so code with no symbol
 * needs its binary in its name.
 */
static void add_function(Writer *w, const char *const keys[NAME_KINDS],
                         uint32_t index)
{
    const Function *function = &g_array_index(w->run->functions, Function,
                                              index);
    g_autofree char *unnamed = g_strdup_printf(NO_SYMBOL " in %s",
                                               function->file);

    add_name(w, keys[OBJECTS], OBJECTS, function->file);
    add_name(w, keys[SOURCES], SOURCES, home_of(w, index));
    add_name(w, keys[FUNCTIONS], FUNCTIONS,
             g_str_equal(function->name, NO_SYMBOL) ? g_intern_string(unnamed)
                                                    : function->name);
}

static void set_position(Writer *w, uint32_t function, const Position *position)
{
    const char *source = position->source ?: home_of(w, function);

    if (function != w->function) {
        g_string_append_c(w->out, '\n');
        add_function(w, own_keys, function);
        w->function = function;
        w->source = home_of(w, function);
    }
    if (source != w->source) {
        add_name(w, source == home_of(w, function) ? "fe" : "fi", SOURCES,
                 source);
        w->source = source;
    }
}

static void add_costs(Writer *w, const Costs *costs)
{
    for (int i = 0; i < EVENTS; i++) {
        if (w->has_event[i]) {
            g_string_append_printf(w->out, " %" PRIu64, costs->of[i]);
        }
    }
    g_string_append_c(w->out, '\n');
}

static void add_line(Writer *w, const Line *line, Costs *total)
{
    set_position(w, line->function, &line->position);
    g_string_append_printf(w->out, "%u", line->position.line);
    add_costs(w, &line->costs);
    costs_add(total, &line->costs);
}

static void add_arc(Writer *w, const Arc *arc)
{
    set_position(w, arc->caller, &arc->position);
    add_function(w, callee_keys, arc->callee);
    /* A call made before the region has no count, but the format needs one. */
    g_string_append_printf(w->out, "calls=%" PRIu64 " %u\n%u",
                           MAX(arc->count, 1), w->homes[arc->callee].line,
                           arc->position.line);
    add_costs(w, &arc->costs);
}

static void find_home(Writer *w, uint32_t function, const Position *position)
{
    Position *home = &w->homes[function];

    if (position->source &&
        (!home->source || (home->inlined && !position->inlined))) {
        *home = *position;
    }
}

static void add_run(Writer *w, const Measurement *run, Costs *total)
{
    g_autofree Position *homes = g_new0(Position, run->functions->len);

    w->run = run;
    w->homes = homes;
    w->function = NO_INDEX;
    FOR_EACH_LINE(line, run) {
        find_home(w, line->function, &line->position);
    }
    FOR_EACH_LINE(line, run) {
        add_line(w, line, total);
    }
    FOR_EACH_ARC(arc, run) {
        if (arc->caller != NO_INDEX) {
            add_arc(w, arc);
        }
    }
}

static void add_heading(Writer *w, const Result *result)
{
    g_autofree char *line = benchmark_command_line(result->pdata[0]);
    g_autofree char *command = text_printable(line);
    g_autoptr(GString) events = g_string_new("events:");

    g_string_append_printf(w->out, "# callgrind format\nversion: 1\n"
                           "creator: perfvm\ncmd: %s\npositions: line\n",
                           command);
    for (int i = 0; i < EVENTS; i++) {
        for (size_t j = 0; j < result->len; j++) {
            w->has_event[i] |=
                profile_has_event(benchmark_first_run(result->pdata[j]), i);
        }
        if (w->has_event[i]) {
            g_string_append_printf(w->out, "event: %s : %s\n", short_names[i],
                                   event_name(i));
            g_string_append_printf(events, " %s", short_names[i]);
        }
    }
    g_string_append_printf(w->out, "%s%s\n",
                           strstr(events->str, " Bm I1mr D1m LLm") ? ESTIMATES
                                                                   : "",
                           events->str);
}

char *export_callgrind(const Result *result)
{
    Writer w = { g_string_new(NULL) };
    Costs total = { { 0 } };

    for (int kind = 0; kind < NAME_KINDS; kind++) {
        w.numbers[kind] = g_hash_table_new(NULL, NULL);
    }
    add_heading(&w, result);
    for (size_t i = 0; i < result->len; i++) {
        add_run(&w, benchmark_first_run(result->pdata[i]), &total);
    }
    g_string_append(w.out, "\ntotals:");
    add_costs(&w, &total);
    for (int kind = 0; kind < NAME_KINDS; kind++) {
        g_hash_table_unref(w.numbers[kind]);
    }
    return g_string_free(w.out, false);
}

typedef struct Folding {
    Total smallest;     /* lighter calls become [other calls] */
    GString *out;       /* NULL if only the size is wanted */
    GString *chain;
    size_t size;
} Folding;

static void add_chain(Folding *fold, const char *last, Total weight)
{
    const GString *chain = fold->chain;
    const char *separator = chain->len && *last ? ";" : "";
    char number[24];

    if (weight) {
        fold->size += chain->len + strlen(separator) + strlen(last) +
                      sprintf(number, " %" PRIu64 "\n", (uint64_t)weight);
    }
    if (weight && fold->out) {
        g_string_append_printf(fold->out, "%s%s%s%s", chain->str, separator,
                               last, number);
    }
}

/* The recursion is bounded by MAX_CONTEXT_DEPTH. */
static void add_folded(Folding *fold, const Call *call)
{
    size_t length = fold->chain->len;
    Total own = call->weight, others = 0;

    for (GTreeNode *node = g_tree_node_first(call->callees); node;
         node = g_tree_node_next(node)) {
        const Call *callee = g_tree_node_value(node);
        g_autofree char *name = NULL;

        own -= callee->weight;
        if (callee->weight < fold->smallest ||
            g_str_equal(callee->name, OTHER_CALLS)) {
            others += callee->weight;
            continue;
        }
        name = fold->out ? text_printable(callee->name) : NULL;
        g_string_append(fold->chain, length ? ";" : "");
        g_string_append(fold->chain,
                        name ? g_strdelimit(name, ";", ',') : callee->name);
        add_folded(fold, callee);
        g_string_truncate(fold->chain, length);
    }
    add_chain(fold, OTHER_CALLS, others);
    add_chain(fold, "", own);
}

char *export_folded(const Call *root, size_t max_size, Total *smallest)
{
    g_autoptr(GString) chain = g_string_new(NULL);
    Folding fold = { .chain = chain };

    for (add_folded(&fold, root);
         fold.size > max_size && fold.smallest <= root->weight;
         add_folded(&fold, root)) {
        fold.size = 0;
        fold.smallest = MAX(2 * fold.smallest, root->weight >> 20 ?: 1);
    }
    *smallest = fold.smallest;
    fold.out = g_string_sized_new(fold.size);
    add_folded(&fold, root);
    return g_string_free(fold.out, false);
}
