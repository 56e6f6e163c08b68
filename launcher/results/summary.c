/*
 * The tables that perfvm stat prints
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "results/shorten.h"
#include "results/spread.h"
#include "results/summary.h"
#include "results/table.h"
#include "results/text.h"

#define NAME_WIDTH 60

static void add_count(Table *table, const Benchmark *benchmark,
                      const char *event, bool with_spread)
{
    bool is_known = measurement_find(benchmark_first_run(benchmark), event);
    Spread spread = is_known ? spread_of(benchmark, event) : (Spread) { 0 };

    table_add_cell(table, is_known ? text_of_total(spread.mean)
                                   : g_strdup("-"));
    if (with_spread) {
        table_add_cell(table, spread_as_text(spread));
    }
}

static void add_events(GString *out, const Benchmark *benchmark,
                       bool follows_dumps)
{
    g_autoptr(GPtrArray) table = table_new();
    bool several = benchmark->runs->len > 1;

    table_add_row(table, follows_dumps ? "After the last dump" : "Event",
                  "User", several ? "Spread" : "Kernel",
                  several ? "Kernel" : NULL, "Spread", NULL);
    for (int event = 0; event < JOURNAL_EVENTS; event++) {
        const char *name = event_name(event, 'u');

        if (measurement_find(benchmark_first_run(benchmark), name)) {
            table_add_row(table, NULL);
            table_add_cell(table, g_strndup(name, strcspn(name, ":")));
            add_count(table, benchmark, name, several);
            add_count(table, benchmark, event_name(event, 'k'), several);
        }
    }
    table_write_text(g_string_append_c(out, '\n'), table, "lrrrr");
}

char *summary_as_text(const Result *result)
{
    const Benchmark *rest = result_unnamed(result);
    g_autoptr(GPtrArray) table = table_new();
    GString *out = g_string_new(NULL);
    bool several = false;

    for (size_t i = 0; i < result->len; i++) {
        several |= ((Benchmark *)result->pdata[i])->runs->len > 1;
    }
    table_add_row(table, "Benchmark", DEFAULT_EVENT, several ? "Spread" : NULL,
                  NULL);
    for (size_t i = 0; i < result->len; i++) {
        const Benchmark *benchmark = result->pdata[i];
        bool is_empty = benchmark_counts_nothing(benchmark) &&
                        !benchmark->follows_dumps;

        if (benchmark != rest) {
            table_add_row(table, NULL);
            table_add_cell(table, name_cut(benchmark->name, NAME_WIDTH));
            add_count(table, benchmark, DEFAULT_EVENT, several);
            table_add_cell(table, benchmark_has_failed(benchmark) ?
                g_strdup_printf("failed with status %d", benchmark->status) :
                g_strdup(is_empty ? "nothing was counted" : ""));
        }
    }
    if (table->len > 1) {
        table_write_text(g_string_append_c(out, '\n'), table,
                         several ? "lrrl" : "lrl");
    }
    if (rest) {
        add_events(out, rest, table->len > 1);
    }
    return g_string_free(out, false);
}
