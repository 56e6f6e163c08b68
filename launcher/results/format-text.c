/*
 * A comparison as plain text
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "results/formats.h"
#include "results/shorten.h"
#include "results/table.h"
#include "results/text.h"
#include "results/wording.h"

#define NARROWEST_NAME 20
#define NOTE_INDENT 4

void format_add_change(Table *table, const Pair *pair, const Change *change)
{
    table_add_cell(table, text_of_total(change->base));
    table_add_cell(table, text_of_total(change->new));
    table_add_cell(table, text_of_change(change->change));
    table_add_cell(table, text_of_share(change->change, pair->whole));
}

void format_add_event(Table *table, const EventChange *event)
{
    uint64_t base = event->base.mean, new = event->new.mean;
    unsigned scale = event->base.scale;
    g_autofree char *size = text_of_scaled(MAX(base, new) - MIN(base, new),
                                           scale);

    table_add_cell(table, text_of_scaled(base, scale));
    table_add_cell(table, text_of_scaled(new, scale));
    table_add_cell(table, g_strconcat(new > base ? "+" : new < base ? "-" : "",
                                      size, NULL));
    table_add_cell(table, text_of_share(new - base, base));
}

static void add_sentences(GString *out, GPtrArray *sentences)
{
    for (size_t i = 0; i < sentences->len; i++) {
        text_add_plain(out, sentences->pdata[i]);
        g_string_append(out, i + 1 == sentences->len ? "\n\n" : "\n");
    }
    g_ptr_array_unref(sentences);
}

static void add_table(GString *out, const Table *table, const char *sides)
{
    if (table->len > 1) {
        table_write_text(out, table, sides);
        g_string_append_c(out, '\n');
    }
}

static void fit_first_column(Table *table, const char *sides, size_t width)
{
    size_t rest = table_width_of_rest(table, sides);

    for (size_t row = 1; row < table->len; row++) {
        GStrv cells = table->pdata[row];
        g_autofree char *whole = cells[0];

        cells[0] = name_shorten(whole,
                                MAX(width, rest + NARROWEST_NAME) - rest);
    }
}

static void add_all_events(GString *out, const Pair *pair)
{
    g_autoptr(GPtrArray) table = table_new();
    bool several = pair->events->len &&
                   event_has_several_runs((EventChange *)pair->events->data);

    table_add_row(table, "Event", "Base", "New", "Change", "Percent",
                  several ? "Base spread" : NULL, "New spread", NULL);
    FOR_EACH(EventChange, event, pair->events) {
        table_add_row(table, NULL);
        table_add_cell(table, text_marked(event->name));
        format_add_event(table, event);
        table_add_cell(table, spread_as_text(event->base));
        table_add_cell(table, spread_as_text(event->new));
    }
    add_table(out, table, "lrrrrrr");
}

/* Writes the table of one event, with a row for each benchmark. */
static void add_benchmarks(GString *out, const Comparison *comparison,
                           const char *name, bool with_others, size_t width)
{
    g_autoptr(GPtrArray) table = table_new();
    g_autofree char *shown = text_printable(name);

    table_add_row(table, shown, "Base", "New", "Change", "Percent", NULL);
    FOR_EACH(Pair, pair, comparison->pairs) {
        const char *title = benchmark_title(pair->new ?: pair->base);

        FOR_EACH(EventChange, event, pair->events) {
            if (event->name == name && event->is_shown) {
                table_add_row(table, title, NULL);
                format_add_event(table, event);
                table_add_cell(table, wording_judgement(pair, event));
            }
        }
        if (!pair->events->len && with_others) {
            table_add_row(table, title, "", "", "", "", NULL);
            table_add_cell(table, wording_judgement(pair, NULL));
        }
    }
    fit_first_column(table, "lrrrrl", width);
    add_table(out, table, "lrrrrl");
}

static void add_summary(GString *out, const Comparison *comparison,
                        size_t width)
{
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);

    FOR_EACH(Pair, pair, comparison->pairs) {
        FOR_EACH(EventChange, event, pair->events) {
            if (event->is_shown &&
                g_hash_table_add(done, (char *)event->name)) {
                add_benchmarks(out, comparison, event->name,
                               g_hash_table_size(done) == 1, width);
            }
        }
    }
    if (!g_hash_table_size(done)) {
        add_benchmarks(out, comparison, "Benchmark", true, width);
    }
}

static void add_functions(GString *out, const Pair *pair, bool is_alone,
                          size_t width)
{
    static const char sides[] = "llrrrrn";
    g_autoptr(GPtrArray) table = table_new();
    g_autofree char *omissions = wording_omissions(pair);
    g_autofree char *name = wording_name(pair);

    table_add_row(table, pair->blame.event, "File", "Base", "New", "Change",
                  "Of total", NULL);
    FOR_EACH(Change, change, pair->blame.changes) {
        if (!pair_shows_change(pair, change)) {
            continue;
        }
        table_add_row(table, change->name, NULL);
        table_add_cell(table, name_cut(change->file, width / 5));
        format_add_change(table, pair, change);
        table_add_cell(table, wording_whereabouts(change, width - NOTE_INDENT));
    }
    if ((table->len > 1 || omissions) && !is_alone) {
        text_add_plain(out, name);
        g_string_append(out, ":\n");
    }
    if (table->len > 1 && pair_main_event(pair)->name != pair->blame.event) {
        g_string_append_printf(out, "A result lacks that event for its "
                               "functions, so these are of %s.\n",
                               pair->blame.event);
    }
    fit_first_column(table, sides, width);
    add_table(out, table, sides);
    if (omissions) {
        g_string_append_printf(out, "%s\n\n", omissions);
    }
}

char *comparison_as_text(const Comparison *comparison, size_t width)
{
    g_autoptr(GPtrArray) pairs = comparison_worst_first(comparison);
    GString *out = g_string_new(NULL);
    bool is_alone = pairs->len == 1;

    add_sentences(out, wording_verdict(comparison));
    if (!is_alone) {
        add_summary(out, comparison, width);
    }
    for (size_t i = 0; i < pairs->len; i++) {
        const Pair *pair = pairs->pdata[i];

        if (pair->blame.event && (is_alone || pair_is_notable(pair))) {
            add_functions(out, pair, is_alone, width);
        }
    }
    if (is_alone) {
        add_all_events(out, pairs->pdata[0]);
    }
    add_sentences(out, wording_caveats(comparison));
    return g_string_free(g_string_truncate(out, out->len - 1), false);
}
