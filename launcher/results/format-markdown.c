/*
 * A comparison in Markdown, which fits a pull request's comment
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "results/formats.h"
#include "results/shorten.h"
#include "results/text.h"
#include "results/wording.h"

/* GitHub's limit is 65,536 characters. This leaves room to say what is cut. */
#define MAX_BYTES 65000
#define CAVEAT_BYTES 6000
#define SUMMARY_BYTES 45000
#define NAME_WIDTH 80

static char *short_name(const char *name)
{
    g_autofree char *brief = name_shorten(name, NAME_WIDTH);

    return text_marked(brief);
}

static char *short_title(const Pair *pair)
{
    return short_name(benchmark_title(pair->new ?: pair->base));
}

/* Cuts @out at a line's end to fit @limit. Returns how many lines were lost. */
static size_t cut_to(GString *out, size_t limit)
{
    const char *last = out->len > limit ? memrchr(out->str, '\n', limit) : NULL;
    size_t lines = 0;

    for (const char *c = last; c && (c = strchr(c + 1, '\n'));) {
        lines += c[-1] != '\n';
    }
    g_string_truncate(out, last ? last + 1 - out->str : out->len);
    return lines;
}

static void add_sentences(GString *out, GPtrArray *sentences, size_t room)
{
    size_t limit = out->len + room, cut;

    for (size_t i = 0; i < sentences->len; i++) {
        text_add_markdown(out, sentences->pdata[i], false);
        g_string_append(out, "\n\n");
    }
    g_ptr_array_unref(sentences);
    cut = cut_to(out, limit);
    if (cut) {
        g_string_append_printf(out, "\nRemarks left out: %zu.\n\n", cut);
    }
}

static void add_table(GString *out, const Table *table, const char *sides,
                      size_t limit, const char *rows)
{
    size_t cut;

    table_write_markdown(out, table, sides);
    cut = cut_to(out, limit);
    if (cut) {
        g_string_append_printf(out, "\n%s left out: %zu.\n", rows, cut);
    }
    g_string_append_c(out, '\n');
}

static void add_judgement(Table *table, const Pair *pair,
                          const EventChange *event)
{
    g_autofree char *judgement = wording_judgement(pair, event);
    g_autofree char *base = event ? spread_as_text(event->base) : NULL;
    g_autofree char *new = event ? spread_as_text(event->new) : NULL;

    table_add_cell(table, !event || !event_has_several_runs(event) ?
                   g_strdup(judgement) :
                   g_strdup_printf("%s%sspread %s and %s", judgement,
                                   *judgement ? "; " : "", *base ? base : "-",
                                   *new ? new : "-"));
}

static void add_counts(Table *table, const Pair *pair, const EventChange *event)
{
    if (event) {
        format_add_event(table, event);
    } else {
        for (int i = 0; i < 4; i++) {
            table_add_cell(table, g_strdup(""));
        }
    }
    add_judgement(table, pair, event);
}

static void add_functions(Table *table, const Pair *pair)
{
    char *omissions = wording_omissions(pair);

    FOR_EACH(Change, change, pair->blame.changes) {
        g_autofree char *name = short_name(change->name);

        if (pair_shows_change(pair, change)) {
            table_add_row(table, NULL);
            table_add_cell(table, g_strconcat("↳ ", name, NULL));
            table_add_cell(table, short_name(change->file));
            format_add_change(table, pair, change);
            table_add_cell(table, wording_whereabouts(change, 3 * NAME_WIDTH));
        }
    }
    if (omissions) {
        table_add_row(table, "↳", "", "", "", "", "", NULL);
        table_add_cell(table, omissions);
    }
}

/* Each function's row is under that of the event which it counts. */
static void add_details(GString *out, const Pair *pair, bool is_alone,
                        size_t limit)
{
    g_autoptr(GPtrArray) table = table_new();

    table_add_row(table, "Event or function", "In", "Base", "New", "Change",
                  "Of total", "Notes", NULL);
    FOR_EACH(EventChange, event, pair->events) {
        bool is_blamed = event->name == pair->blame.event;

        if (event->is_shown || is_blamed || is_alone) {
            table_add_row(table, NULL);
            table_add_cell(table, short_name(event->name));
            table_add_cell(table, short_title(pair));
            add_counts(table, pair, event);
        }
        if (is_blamed) {
            add_functions(table, pair);
        }
    }
    if (!pair->events->len) {
        table_add_row(table, "", NULL);
        table_add_cell(table, short_title(pair));
        add_counts(table, pair, NULL);
    }
    add_table(out, table, "llrrrrl", limit, "Rows");
}

static void add_summary(GString *out, const GPtrArray *pairs)
{
    g_autoptr(GPtrArray) table = table_new();

    table_add_row(table, "Benchmark", "Event", "Base", "New", "Change",
                  "Percent", "Verdict", NULL);
    for (size_t i = 0; i < pairs->len; i++) {
        const EventChange *event = pair_main_event(pairs->pdata[i]);

        table_add_row(table, NULL);
        table_add_cell(table, short_title(pairs->pdata[i]));
        table_add_cell(table, short_name(event ? event->name : ""));
        add_counts(table, pairs->pdata[i], event);
    }
    add_table(out, table, "llrrrrl", SUMMARY_BYTES, "Benchmarks");
}

static void add_all_details(GString *out, const GPtrArray *pairs, size_t limit)
{
    size_t left_out = 0;

    for (size_t i = 0; i < pairs->len; i++) {
        size_t length = out->len;

        if (!pair_is_notable(pairs->pdata[i])) {
            continue;
        }
        if (!left_out) {
            add_details(out, pairs->pdata[i], false, SIZE_MAX);
        }
        if (left_out || out->len > limit) {
            g_string_truncate(out, length);
            left_out++;
        }
    }
    if (left_out) {
        g_string_append_printf(out, "Benchmarks whose details are left out: "
                               "%zu.\n\n", left_out);
    }
}

char *comparison_as_markdown(const Comparison *comparison)
{
    g_autoptr(GPtrArray) pairs = comparison_worst_first(comparison);
    g_autoptr(GString) caveats = g_string_new(NULL);
    GString *out = g_string_new(NULL);

    add_sentences(caveats, wording_caveats(comparison), CAVEAT_BYTES);
    add_sentences(out, wording_verdict(comparison), 2 * CAVEAT_BYTES);
    if (pairs->len == 1) {
        add_details(out, pairs->pdata[0], true, MAX_BYTES - caveats->len);
    } else {
        add_summary(out, pairs);
        add_all_details(out, pairs, MAX_BYTES - caveats->len);
    }
    g_string_append(out, caveats->str);
    return g_string_free(g_string_truncate(out, out->len - 1), false);
}
