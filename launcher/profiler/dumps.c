/*
 * Make a benchmark of each part of a run that is dumped, and of the rest
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "profiler/dumps.h"
#include "profiler/gather.h"
#include "util/error.h"

#define MAX_DUMPS 10000

typedef struct Dump {
    const char *name;
    Snapshot snapshot;
    uint64_t iterations;
} Dump;

struct Dumps {
    CallStacks *stacks;
    Heap *heap;
    GArray *list;           /* of Dump */
    GHashTable *name_uses;  /* how often each name was asked for */
    bool with_calls, has_too_many;
};

Dumps *dumps_new(CallStacks *stacks, Heap *heap, bool with_calls)
{
    Dumps dumps = {
        stacks, heap, g_array_new(false, false, sizeof(Dump)),
        g_hash_table_new(NULL, NULL), with_calls
    };

    return g_memdup2(&dumps, sizeof(dumps));
}

static const char *unique_name(GHashTable *uses, const char *name)
{
    for (size_t used = 1; used;) {
        used = (size_t)g_hash_table_lookup(uses, name);
        g_hash_table_insert(uses, (char *)name, (void *)(used + 1));
        if (used) {
            g_autofree char *next = g_strdup_printf("%s #%zu", name, used + 1);

            name = g_intern_string(next);
        }
    }
    return name;
}

static Tally *settled_tally(Dumps *dumps)
{
    call_stacks_settle(dumps->stacks);
    heap_settle(dumps->heap);
    return dumps->stacks->tally;
}

void dumps_zero(Dumps *dumps)
{
    tally_zero(settled_tally(dumps));
}

Snapshot dumps_take(Dumps *dumps)
{
    return tally_take_snapshot(settled_tally(dumps), dumps->with_calls);
}

void dumps_add(Dumps *dumps, const char *name, Snapshot snapshot,
               uint64_t iterations)
{
    Dump dump = { .snapshot = snapshot, .iterations = iterations };

    if (*name && dumps->list->len >= MAX_DUMPS) {
        dumps->has_too_many = true;
        tally_snapshot_free(&snapshot);
        return;
    }
    dump.name = unique_name(dumps->name_uses, result_text(name));
    g_array_append_val(dumps->list, dump);
}

Result *dumps_finish(Dumps *dumps, const Code *code, uint64_t events,
                     GError **error)
{
    Result *result;

    if (dumps->has_too_many) {
        error_set(error, "the command asked for over %d dumps", MAX_DUMPS);
        return NULL;
    }
    result = g_ptr_array_new();
    FOR_EACH(Dump, dump, dumps->list) {
        Benchmark *benchmark = benchmark_new(dump->name);

        g_ptr_array_add(benchmark->runs,
                        gather_measurement(code, &dump->snapshot, events,
                                           dump->iterations));
        tally_snapshot_free(&dump->snapshot);
        g_ptr_array_add(result, benchmark);
    }
    return result;
}
