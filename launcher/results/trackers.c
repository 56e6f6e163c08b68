/*
 * Export results for the services that track a project's figures over time
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <math.h>

#include "results/json.h"
#include "results/spread.h"
#include "results/trackers.h"

typedef struct Figure {
    double mean, deviation;
    bool has_spread;
} Figure;

/* A program's name alone would merge the histories of different commands. */
const char *tracker_name(const Benchmark *benchmark)
{
    g_autofree char *line = benchmark_command_line(benchmark);

    return *benchmark->name ? benchmark->name : result_text(line);
}

static Figure figure_of(const Benchmark *benchmark, const char *event)
{
    Spread spread = spread_of(benchmark, event, ITERATION_SCALE);

    return (Figure) {
        .mean = (double)spread.mean / spread.scale,
        .deviation = sqrt(spread.squares / MAX(spread.runs - 1, 1)) /
                     spread.scale,
        .has_spread = spread.runs > 1,
    };
}

static void add_metric(JsonObject *metric, Figure figure)
{
    json_object_set_double_member(metric, "value", figure.mean);
    if (figure.has_spread) {
        json_object_set_double_member(metric, "lower_value",
                                      MAX(figure.mean - figure.deviation, 0));
        json_object_set_double_member(metric, "upper_value",
                                      figure.mean + figure.deviation);
    }
}

char *tracker_write_bencher(const Result *result, const char *event)
{
    JsonObject *top = json_object_new();

    for (size_t i = 0; i < result->len; i++) {
        const Benchmark *benchmark = result->pdata[i];
        JsonObject *measures = json_add_object(top, tracker_name(benchmark));

        FOR_EACH(Count, count, benchmark_first_run(benchmark)->counts) {
            if (!event || count->event == event) {
                add_metric(json_add_object(measures, count->event),
                           figure_of(benchmark, count->event));
            }
        }
    }
    return json_format_object(top, true);
}

/* The action tells entries apart by name alone, so that has the event too. */
static void add_entry(GString *list, const Benchmark *benchmark,
                      const char *event)
{
    Figure figure = figure_of(benchmark, event);
    g_autofree char *name = g_strdup_printf("%s (%s)", tracker_name(benchmark),
                                            event);
    g_autofree char *range = g_strdup_printf("± %.2f", figure.deviation);
    g_autofree char *text = NULL;
    JsonObject *entry = json_object_new();

    json_object_set_string_member(entry, "name", name);
    json_object_set_string_member(entry, "unit", event);
    json_object_set_double_member(entry, "value", figure.mean);
    if (figure.has_spread) {
        json_object_set_string_member(entry, "range", range);
    }
    text = json_format_object(entry, false);
    g_string_append_printf(list, "%s%s", list->len ? ",\n" : "",
                           g_strchomp(text));
}

char *tracker_write_github_action(const Result *result, const char *event)
{
    g_autoptr(GString) list = g_string_new(NULL);

    for (size_t i = 0; i < result->len; i++) {
        const Benchmark *benchmark = result->pdata[i];

        FOR_EACH(Count, count, benchmark_first_run(benchmark)->counts) {
            if (!event || count->event == event) {
                add_entry(list, benchmark, count->event);
            }
        }
    }
    return g_strdup_printf("[\n%s\n]\n", list->str);
}
