/*
 * A comparison as text or Markdown
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "results/formats.h"
#include "results/names.h"
#include "results/table.h"
#include "results/text.h"
#include "results/wording.h"

#define NARROWEST_NAME 20
#define NOTE_INDENT 4
#define MARKDOWN_NAME_WIDTH 80

static void add_numbers(Table *table, uint64_t base, uint64_t new,
                        int64_t change, uint64_t whole)
{
    table_add_cell(table, text_of_total(base));
    table_add_cell(table, text_of_total(new));
    table_add_cell(table, text_of_change(change));
    table_add_cell(table, text_of_share(change, whole));
}

static void add_event_numbers(Table *table, const EventChange *event)
{
    add_numbers(table, event->base.mean, event->new.mean,
                event->new.mean - event->base.mean, event->base.mean);
}

static bool has_several_runs(const EventChange *event)
{
    return event->base.runs + event->new.runs > 2;
}

static void add_sentences(GString *out, GPtrArray *sentences, bool is_markdown)
{
    for (size_t i = 0; i < sentences->len; i++) {
        if (is_markdown) {
            text_add_markdown(out, sentences->pdata[i], false);
        } else {
            text_add_plain(out, sentences->pdata[i]);
        }
        g_string_append(out, is_markdown || i + 1 == sentences->len ? "\n\n"
                                                                    : "\n");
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
                   has_several_runs((EventChange *)pair->events->data);

    table_add_row(table, "Event", "Base", "New", "Change", "Percent",
                  several ? "Base spread" : NULL, "New spread", NULL);
    FOR_EACH(EventChange, event, pair->events) {
        table_add_row(table, NULL);
        table_add_cell(table, text_marked(event->name));
        add_event_numbers(table, event);
        table_add_cell(table, spread_as_text(event->base));
        table_add_cell(table, spread_as_text(event->new));
    }
    add_table(out, table, "lrrrrrr");
}

/* A table for each event that is shown, so that its name takes no column */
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
                add_event_numbers(table, event);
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
    g_autofree char *omissions = wording_omissions(&pair->blame);
    g_autofree char *name = wording_name(pair);

    table_add_row(table, "Function", "File", "Base", "New", "Change",
                  "Of total", NULL);
    FOR_EACH(Change, change, pair->blame.changes) {
        table_add_row(table, change->name, NULL);
        table_add_cell(table, name_cut(change->file, width / 5));
        add_numbers(table, change->base, change->new, change->change,
                    pair->whole);
        table_add_cell(table, wording_whereabouts(change, width - NOTE_INDENT));
    }
    if ((table->len > 1 || omissions) &&
        (!is_alone || !g_str_equal(pair->blame.event, DEFAULT_EVENT))) {
        text_add_plain(out, name);
        g_string_append_printf(out, ", by %s:\n", pair->blame.event);
    }
    fit_first_column(table, sides, width);
    add_table(out, table, sides);
    if (omissions) {
        g_string_append_printf(out, "%s\n\n", omissions);
    }
}

static char *end_text(GString *out)
{
    return g_string_free(g_string_truncate(out, out->len - 1), false);
}

char *comparison_as_text(const Comparison *comparison, size_t width)
{
    GString *out = g_string_new(NULL);
    bool is_alone = comparison->pairs->len == 1;

    add_sentences(out, wording_verdict(comparison), false);
    if (!is_alone) {
        add_summary(out, comparison, width);
    }
    /* The worst first */
    for (int verdict = VERDICT_FAILED; verdict >= 0; verdict--) {
        FOR_EACH(Pair, pair, comparison->pairs) {
            if (pair->verdict == verdict && pair->blame.event) {
                add_functions(out, pair, is_alone, width);
            }
        }
    }
    if (is_alone) {
        add_all_events(out, (Pair *)comparison->pairs->data);
    }
    add_sentences(out, wording_caveats(comparison), false);
    return end_text(out);
}

static void add_markdown_functions(Table *table, const Pair *pair)
{
    char *omissions = wording_omissions(&pair->blame);

    FOR_EACH(Change, change, pair->blame.changes) {
        g_autofree char *name = name_shorten(change->name, MARKDOWN_NAME_WIDTH);
        g_autofree char *marked = text_marked(name);

        table_add_row(table, NULL);
        table_add_cell(table, g_strconcat("↳ ", marked, NULL));
        table_add_cell(table, text_marked(change->file));
        add_numbers(table, change->base, change->new, change->change,
                    pair->whole);
        table_add_cell(table, wording_whereabouts(change,
                                                  2 * MARKDOWN_NAME_WIDTH));
    }
    if (omissions) {
        table_add_row(table, "↳", "", "", "", "", "", NULL);
        table_add_cell(table, omissions);
    }
}

static void add_markdown_event(Table *table, const Pair *pair,
                               const EventChange *event)
{
    g_autofree char *judgement = wording_judgement(pair, event);
    g_autofree char *base = spread_as_text(event->base);
    g_autofree char *new = spread_as_text(event->new);

    table_add_row(table, NULL);
    table_add_cell(table, text_marked(event->name));
    table_add_cell(table, wording_name(pair));
    add_event_numbers(table, event);
    table_add_cell(table, !has_several_runs(event) ? g_strdup(judgement) :
                   g_strdup_printf("%s%sspread %s and %s", judgement,
                                   *judgement ? "; " : "", *base ? base : "-",
                                   *new ? new : "-"));
}

char *comparison_as_markdown(const Comparison *comparison)
{
    GString *out = g_string_new(NULL);
    g_autoptr(GPtrArray) table = table_new();

    add_sentences(out, wording_verdict(comparison), true);
    table_add_row(table, "Event or function", "In", "Base", "New", "Change",
                  "Of total", "Notes", NULL);
    FOR_EACH(Pair, pair, comparison->pairs) {
        FOR_EACH(EventChange, event, pair->events) {
            bool is_blamed = event->name == pair->blame.event;

            if (event->is_shown || is_blamed || comparison->pairs->len == 1) {
                add_markdown_event(table, pair, event);
            }
            if (is_blamed) {
                add_markdown_functions(table, pair);
            }
        }
        if (!pair->events->len) {
            g_autofree char *name = wording_name(pair);

            table_add_row(table, "", name, "", "", "", "", NULL);
            table_add_cell(table, wording_judgement(pair, NULL));
        }
    }
    table_write_markdown(out, table, "llrrrrl");
    g_string_append_c(out, '\n');
    add_sentences(out, wording_caveats(comparison), true);
    return end_text(out);
}
