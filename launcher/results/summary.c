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
#define MAX_THREADS 10

static void add_count(Table *table, const Benchmark *benchmark,
                      const char *event, bool with_spread)
{
    bool is_known = measurement_find(benchmark_first_run(benchmark), event);
    Spread spread = { 0 };

    if (is_known) {
        spread = spread_of(benchmark, event, spread_scale(benchmark));
    }
    table_add_cell(table, is_known ? text_of_scaled(spread.mean, spread.scale)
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
    for (int event = 0; event < EVENT_KERNEL; event++) {
        const char *name = event_name(event);

        if (settings_find(benchmark->unmeasured, name)) {
            table_add_row(table, name, "not measured", NULL);
        } else if (measurement_find(benchmark_first_run(benchmark), name)) {
            table_add_row(table, NULL);
            table_add_cell(table, g_strndup(name, strcspn(name, ":")));
            add_count(table, benchmark, name, several);
            if (event < JOURNAL_EVENTS) {
                add_count(table, benchmark, event_name(EVENT_KERNEL + event),
                          several);
            }
        }
    }
    table_write_text(g_string_append_c(out, '\n'), table, "lrrrr");
}

static void add_threads(GString *out, const GArray *threads)
{
    static const int events[] = { JOURNAL_INSNS, EVENT_KERNEL + JOURNAL_INSNS };
    g_autoptr(GPtrArray) table = table_new();

    table_add_row(table, "Program", "Thread", event_name(events[0]),
                  event_name(events[1]), NULL);
    for (size_t i = 0; i < MIN(threads->len, MAX_THREADS); i++) {
        const ThreadCounts *thread = &g_array_index(threads, ThreadCounts, i);

        table_add_row(table, NULL);
        table_add_cell(table, name_cut(thread->program, NAME_WIDTH));
        table_add_cell(table, name_cut(thread->name, NAME_WIDTH));
        for (size_t j = 0; j < G_N_ELEMENTS(events); j++) {
            const Count *count = counts_find(thread->counts,
                                             event_name(events[j]));

            table_add_cell(table, text_of_total(count ? count->value : 0));
        }
    }
    table_write_text(g_string_append_c(out, '\n'), table, "llrr");
    if (threads->len > MAX_THREADS) {
        g_string_append_printf(out, "and %u more\n",
                               threads->len - MAX_THREADS);
    }
}

static const char *remark_on(const Benchmark *benchmark)
{
    if (benchmark_counts_nothing(benchmark) && !benchmark->follows_dumps) {
        return "nothing was counted";
    }
    if (benchmark->runs_for_set_time) {
        return "runs for a set time";
    }
    return benchmark_first_run(benchmark)->iterations ? "per iteration" : "";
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

        if (benchmark != rest) {
            table_add_row(table, NULL);
            table_add_cell(table, name_cut(benchmark->name, NAME_WIDTH));
            add_count(table, benchmark, DEFAULT_EVENT, several);
            table_add_cell(table, benchmark_has_failed(benchmark) ?
                g_strdup_printf("failed with status %d", benchmark->status) :
                g_strdup(remark_on(benchmark)));
        }
    }
    if (table->len > 1) {
        table_write_text(g_string_append_c(out, '\n'), table,
                         several ? "lrrl" : "lrl");
    }
    if (rest) {
        add_events(out, rest, table->len > 1);
    }
    if (rest && benchmark_first_run(rest)->threads->len > 1) {
        add_threads(out, benchmark_first_run(rest)->threads);
    }
    return g_string_free(out, false);
}
