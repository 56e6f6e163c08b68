/*
 * The benchmarks of one run: each dump that it asked for, and the rest
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "profiler/dumps.h"
#include "profiler/gather.h"
#include "util/error.h"

#define MAX_DUMPS 10000

typedef struct Dump {
    const char *name;
    Tally tally;
} Dump;

static Dump dumps[MAX_DUMPS + 1];
static size_t count;
static bool has_too_many;

static const char *unused_name(const char *name)
{
    static GHashTable *uses;

    uses = uses ?: g_hash_table_new(NULL, NULL);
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

static void take_tally(const char *name, bool with_calls)
{
    dumps[count++] = (Dump) { name, tally_take(with_calls) };
}

void dumps_add(const char *name, bool with_calls)
{
    has_too_many = count == MAX_DUMPS;
    if (!has_too_many) {
        take_tally(unused_name(result_text(name)), with_calls);
    }
}

Result *dumps_finish(bool with_calls, uint64_t events, GError **error)
{
    Result *result;

    if (has_too_many) {
        error_set(error, "the command asked for over %d dumps", MAX_DUMPS);
        return NULL;
    }
    take_tally("", with_calls);
    result = g_ptr_array_new();
    for (size_t i = 0; i < count; i++) {
        Benchmark *benchmark = benchmark_new(dumps[i].name);

        g_ptr_array_add(benchmark->runs,
                        gather_measurement(&dumps[i].tally, events));
        g_ptr_array_add(result, benchmark);
    }
    return result;
}
