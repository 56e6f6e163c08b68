/*
 * A result as JSON
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <inttypes.h>
#include <stdio.h>

#include "results/json.h"
#include "results/result.h"

/* The tables of a profile are strings, which load ten times as fast. */
typedef struct Tables {
    JsonObject *profile;
    JsonArray *names;
    GHashTable *numbers;    /* of the names, from 1 */
    int events[JOURNAL_EVENTS], event_count;
    GString *rows;
} Tables;

static void add_number(Tables *tables, uint64_t number)
{
    char text[24];

    g_string_append_len(tables->rows, text,
                        sprintf(text, "%" PRIu64 " ", number));
}

static void add_index(Tables *tables, uint32_t index)
{
    add_number(tables, index == NO_INDEX ? 0 : index + 1);
}

static void add_name(Tables *tables, const char *name)
{
    size_t number = (size_t)g_hash_table_lookup(tables->numbers, name);

    if (name && !number) {
        json_array_add_string_element(tables->names, name);
        number = json_array_get_length(tables->names);
        g_hash_table_insert(tables->numbers, (char *)name, (void *)number);
    }
    add_number(tables, number);
}

static void add_position(Tables *tables, const Position *position)
{
    add_name(tables, position->source);
    add_number(tables, position->line);
    add_name(tables, position->inlined);
}

static void end_row(Tables *tables, const Costs *costs)
{
    int count = tables->event_count;

    while (count && !costs->of[tables->events[count - 1]]) {
        count--;
    }
    for (int i = 0; i < count; i++) {
        add_number(tables, costs->of[tables->events[i]]);
    }
    tables->rows->str[tables->rows->len - 1] = ';';
}

static void end_table(Tables *tables, const char *key)
{
    json_object_set_string_member(tables->profile, key, tables->rows->str);
    g_string_truncate(tables->rows, 0);
}

static void add_profile(JsonObject *profile, const Measurement *run)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) rows = g_string_new(NULL);
    JsonArray *events = json_add_list(profile, "events");
    Tables tables = {
        profile, json_add_list(profile, "names"), numbers, .rows = rows
    };

    for (int event = 0; event < JOURNAL_EVENTS; event++) {
        if (measurement_find(run, event_name(event, 'u'))) {
            json_array_add_string_element(events, event_name(event, 'u'));
            tables.events[tables.event_count++] = event;
        }
    }
    FOR_EACH(Line, line, run->lines) {
        add_index(&tables, line->function);
        add_position(&tables, &line->position);
        end_row(&tables, &line->costs);
    }
    end_table(&tables, "lines");
    FOR_EACH(Arc, arc, run->arcs) {
        add_index(&tables, arc->caller);
        add_index(&tables, arc->callee);
        add_position(&tables, &arc->position);
        add_number(&tables, arc->count);
        end_row(&tables, &arc->costs);
    }
    end_table(&tables, "calls");
    FOR_EACH(Context, context, run->contexts) {
        add_index(&tables, context->parent);
        add_index(&tables, context->function);
        end_row(&tables, &context->costs);
    }
    end_table(&tables, "stacks");
}

static void add_run(JsonObject *object, const Measurement *run)
{
    g_autofree uint64_t *inclusive =
        measurement_inclusive_costs(run, JOURNAL_INSNS);
    JsonObject *events;
    JsonArray *functions;

    json_object_set_int_member(object, "seed", run->seed);
    json_object_set_string_member(object, "fingerprint", run->fingerprint);
    events = json_add_object(object, "events");
    FOR_EACH(Count, count, run->counts) {
        json_object_set_int_member(events, count->event, count->value);
    }
    functions = json_add_list(object, "functions");
    for (size_t i = 0; i < run->functions->len; i++) {
        const Function *function = &g_array_index(run->functions, Function, i);
        JsonObject *row = json_append_object(functions);

        json_object_set_string_member(row, "file", function->file);
        json_object_set_string_member(row, "name", function->name);
        json_object_set_int_member(row, "instructions", function->instructions);
        if (run->arcs->len) {
            json_object_set_int_member(row, "inclusive", inclusive[i]);
        }
    }
    if (run->lines->len) {
        add_profile(json_add_object(object, "profile"), run);
    }
}

static void add_texts(JsonArray *list, const GPtrArray *texts)
{
    for (size_t i = 0; i < texts->len; i++) {
        json_array_add_string_element(list, texts->pdata[i]);
    }
}

static void add_settings(JsonObject *object, const GArray *settings)
{
    FOR_EACH(Setting, setting, settings) {
        json_object_set_string_member(object, setting->key, setting->value);
    }
}

static void add_benchmark(JsonObject *object, const Benchmark *benchmark)
{
    JsonArray *others;

    add_texts(json_add_list(object, "command"), benchmark->command);
    json_object_set_int_member(object, "status", benchmark->status);
    add_settings(json_add_object(object, "setup"), benchmark->setup);
    add_settings(json_add_object(object, "libraries"), benchmark->libraries);
    add_texts(json_add_list(object, "thresholds"), benchmark->thresholds);
    add_texts(json_add_list(object, "notes"), benchmark->notes);
    json_object_set_boolean_member(object, "repeatable",
                                   !*benchmark->why_unrepeatable);
    json_object_set_string_member(object, "why_unrepeatable",
                                  benchmark->why_unrepeatable);
    add_run(object, benchmark_first_run(benchmark));
    others = json_add_list(object, "other_runs");
    for (size_t i = 1; i < benchmark->runs->len; i++) {
        add_run(json_append_object(others), benchmark->runs->pdata[i]);
    }
}

/* What stands at the top of a suite's result */
static Benchmark *no_command(const Result *result)
{
    Benchmark *top = benchmark_new("");

    g_ptr_array_add(top->runs, measurement_new());
    for (size_t i = 0; i < result->len; i++) {
        const Benchmark *benchmark = result->pdata[i];

        top->status = top->status ?: benchmark->status;
        if (!*top->why_unrepeatable) {
            top->why_unrepeatable = benchmark->why_unrepeatable;
        }
    }
    return top;
}

char *result_to_json(const Result *result)
{
    JsonObject *top = json_object_new();
    JsonArray *named;

    json_object_set_string_member(top, "format", RESULT_FORMAT);
    json_object_set_int_member(top, "version", RESULT_VERSION);
    add_benchmark(top, result_find(result, g_intern_string("")) ?:
                       no_command(result));
    named = json_add_list(top, "benchmarks");
    for (size_t i = 0; i < result->len; i++) {
        const Benchmark *benchmark = result->pdata[i];

        if (*benchmark->name) {
            JsonObject *object = json_append_object(named);

            json_object_set_string_member(object, "name", benchmark->name);
            add_benchmark(object, benchmark);
        }
    }
    return json_format_object(top, true);
}
