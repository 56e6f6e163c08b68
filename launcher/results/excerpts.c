/*
 * Add the source around a change, with each side's counts, to the HTML page
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "results/excerpts.h"
#include "results/json.h"
#include "results/text.h"

#define LINES_AROUND 40
#define LINES_OF_CONTEXT 2
#define MAX_LINE_BYTES 200
#define MAX_BYTES (2 << 20)

Excerpts excerpts_start(void)
{
    return (Excerpts) {
        checkout_find(), g_hash_table_new(NULL, NULL)
    };
}

static GStrv source_lines(Excerpts *excerpts, const Benchmark *benchmark,
                          const char *source)
{
    char *id = (char *)settings_find(benchmark->sources, source);

    if (!g_hash_table_contains(excerpts->texts, id)) {
        g_hash_table_insert(excerpts->texts, id, checkout_read_source(
            &excerpts->checkout, benchmark, source));
    }
    return g_hash_table_lookup(excerpts->texts, id);
}

static char *printable_line(const char *line)
{
    g_autoptr(GString) text = g_string_new_len(line,
                                               strnlen(line, MAX_LINE_BYTES));

    g_string_replace(text, "\t", "    ", 0);
    return text_printable(g_strchomp(text->str));
}

static void add_side(Excerpts *excerpts, JsonArray *rows,
                     const Benchmark *benchmark, const GArray *lines,
                     const Position *changed)
{
    int64_t first = (int64_t)changed->line - LINES_AROUND;
    int64_t lowest = INT64_MAX, highest = 0;
    GStrv text = source_lines(excerpts, benchmark, changed->source);
    int64_t length = text ? g_strv_length(text) : 0;
    uint64_t costs[2 * LINES_AROUND + 1] = { 0 };

    FOR_EACH(LineCost, each, lines) {
        int64_t line = each->position.line;

        if (each->position.source == changed->source && line &&
            (uint64_t)(line - first) < G_N_ELEMENTS(costs)) {
            costs[line - first] += each->cost;
            lowest = MIN(lowest, line);
            highest = MAX(highest, line);
        }
    }
    for (int64_t line = MAX(lowest - LINES_OF_CONTEXT, 1);
         line <= highest + LINES_OF_CONTEXT; line++) {
        uint64_t cost = (uint64_t)(line - first) < G_N_ELEMENTS(costs)
                        ? costs[line - first] : 0;
        g_autofree char *shown = line <= length ? printable_line(text[line - 1])
                                                : NULL;
        JsonArray *row;

        if (shown || cost) {
            row = json_array_new();
            json_array_add_int_element(row, line);
            json_array_add_double_element(row, cost);
            json_array_add_string_element(row, shown);
            json_array_add_array_element(rows, row);
            excerpts->bytes += strlen(shown ?: "") + sizeof("[1000,1000.0,]");
        }
    }
}

void excerpts_add(Excerpts *excerpts, JsonObject *row, const Pair *pair,
                  const Change *change)
{
    JsonObject *excerpt;

    if (change->position.line && excerpts->bytes < MAX_BYTES) {
        excerpt = json_add_object(row, "excerpt");
        add_side(excerpts, json_add_list(excerpt, "base"), pair->base,
                 change->lines[BASE], &change->position);
        add_side(excerpts, json_add_list(excerpt, "new"), pair->new,
                 change->lines[NEW], &change->position);
    }
}
