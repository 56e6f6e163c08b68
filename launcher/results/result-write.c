/*
 * A result as JSON
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "results/json.h"
#include "results/profile.h"

static void add_texts(JsonArray *list, const GPtrArray *texts)
{
    for (size_t i = 0; i < texts->len; i++) {
        json_array_add_string_element(list, texts->pdata[i]);
    }
}

static void add_profile(JsonObject *object, const Profile *profile)
{
    JsonArray *events = json_add_list(object, "events");

    FOR_EACH(int, event, profile->events) {
        json_array_add_string_element(events, event_name(*event));
    }
    add_texts(json_add_list(object, "names"), profile->names);
    for (int table = 0; table < TABLES; table++) {
        json_object_set_string_member(object, profile_keys[table],
                                      profile->tables[table]->str);
    }
}

static void add_counts(JsonObject *object, const char *key,
                       const GArray *counts, bool are_totals)
{
    JsonObject *members = json_add_object(object, key);

    FOR_EACH(Count, count, counts) {
        json_object_set_int_member(members, count->event,
                                   are_totals ? count->total : count->value);
    }
}

static void add_threads(JsonArray *list, const GArray *threads)
{
    FOR_EACH(ThreadCounts, thread, threads) {
        JsonObject *row = json_append_object(list);

        json_object_set_string_member(row, "program", thread->program);
        json_object_set_string_member(row, "name", thread->name);
        add_counts(row, "events", thread->counts, false);
    }
}

static void add_run(JsonObject *object, const Measurement *run)
{
    g_autofree uint64_t *inclusive = profile_inclusive_costs(run,
                                                             JOURNAL_INSNS);
    JsonArray *functions;

    json_object_set_int_member(object, "seed", run->seed);
    json_object_set_string_member(object, "fingerprint", run->fingerprint);
    add_counts(object, "events", run->counts, false);
    if (run->iterations) {
        json_object_set_int_member(object, "iterations", run->iterations);
        add_counts(object, "totals", run->counts, true);
    }
    add_threads(json_add_list(object, "threads"), run->threads);
    functions = json_add_list(object, "functions");
    for (size_t i = 0; i < run->functions->len; i++) {
        const Function *function = &g_array_index(run->functions, Function, i);
        JsonObject *row = json_append_object(functions);

        json_object_set_string_member(row, "file", function->file);
        json_object_set_string_member(row, "name", function->name);
        json_object_set_int_member(row, "instructions", function->instructions);
        if (profile_has(run, ARCS)) {
            json_object_set_int_member(row, "inclusive", inclusive[i]);
        }
    }
    if (profile_has(run, LINES)) {
        add_profile(json_add_object(object, "profile"), run->profile);
    }
}

/* The dumps of a run share their settings, and so the objects for them. */
static void add_settings(JsonObject *object, const char *key,
                         const GArray *settings, GHashTable *made)
{
    JsonObject *members = g_hash_table_lookup(made, settings);

    if (members) {
        json_object_set_object_member(object, key, json_object_ref(members));
        return;
    }
    members = json_add_object(object, key);
    g_hash_table_insert(made, (void *)settings, members);
    FOR_EACH(Setting, setting, settings) {
        json_object_set_string_member(members, setting->key, setting->value);
    }
}

static void add_benchmark(JsonObject *object, const Benchmark *benchmark,
                          GHashTable *made)
{
    JsonArray *others;

    add_texts(json_add_list(object, "command"), benchmark->command);
    json_object_set_int_member(object, "status", benchmark->status);
    if (benchmark->expected_status) {
        json_object_set_int_member(object, "expected_status",
                                   benchmark->expected_status);
    }
    add_settings(object, "setup", benchmark->setup, made);
    add_settings(object, "libraries", benchmark->libraries, made);
    if (benchmark->unread->len) {
        add_settings(object, "unread_debug_data", benchmark->unread, made);
    }
    if (benchmark->unmeasured->len) {
        add_settings(object, "not_measured", benchmark->unmeasured, made);
    }
    if (benchmark->stacks->len) {
        add_texts(json_add_list(object, "killed_threads"), benchmark->stacks);
    }
    if (benchmark->watches_clock) {
        json_object_set_boolean_member(object, "watches_clock", true);
    }
    if (benchmark->runs_for_set_time) {
        json_object_set_boolean_member(object, "runs_for_set_time", true);
    }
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

/* A suite has no command of its own, so make an empty one for the top level. */
static Benchmark *suite_placeholder(const Result *result)
{
    Benchmark *top = benchmark_new("");

    g_ptr_array_add(top->runs, measurement_new());
    for (size_t i = 0; i < result->len; i++) {
        const Benchmark *benchmark = result->pdata[i];

        top->status = top->status ?: benchmark_exit_status(benchmark);
        if (!*top->why_unrepeatable) {
            top->why_unrepeatable = benchmark->why_unrepeatable;
        }
    }
    return top;
}

char *result_to_json(const Result *result)
{
    g_autoptr(GHashTable) made = g_hash_table_new(NULL, NULL);
    const Benchmark *first = result->pdata[0];
    JsonObject *top = json_object_new();
    JsonArray *named;

    json_object_set_string_member(top, "format", RESULT_FORMAT);
    json_object_set_int_member(top, "version", RESULT_VERSION);
    if (first->commit) {
        json_object_set_string_member(top, "commit", first->commit);
    }
    add_settings(top, "sources", first->sources, made);
    add_benchmark(top, result_unnamed(result) ?: suite_placeholder(result),
                  made);
    named = json_add_list(top, "benchmarks");
    for (size_t i = 0; i < result->len; i++) {
        const Benchmark *benchmark = result->pdata[i];

        if (*benchmark->name) {
            JsonObject *object = json_append_object(named);

            json_object_set_string_member(object, "name", benchmark->name);
            add_benchmark(object, benchmark, made);
        }
    }
    /*
     * Leak the tree: every caller is about to exit, and freeing it would add a
     * third to the time.
     */
    return json_format_object(json_object_ref(top), true);
}
