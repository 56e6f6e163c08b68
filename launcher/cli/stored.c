/*
 * Load a stored result, for export and flamegraph
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "cli/die.h"
#include "cli/stored.h"
#include "results/graph.h"
#include "results/thresholds.h"
#include "results/trackers.h"
#include "util/report.h"

static Result *read_measured(const char *path, const char *pattern)
{
    GError *error = NULL;
    Result *all = result_read_all(path, &error), *chosen = g_ptr_array_new();

    if (!all) {
        die_of(error);
    }
    for (size_t i = 0; i < all->len; i++) {
        Benchmark *benchmark = all->pdata[i];

        if (!g_pattern_match_simple(result_text(pattern ?: "*"),
                                    benchmark->name)) {
            continue;
        }
        if (benchmark_first_run(benchmark)->counts->len) {
            g_ptr_array_add(chosen, benchmark);
        } else {
            report("%s is left out, as it was not measured",
                   text_quoted(benchmark_title(benchmark)));
        }
    }
    if (!chosen->len) {
        die("%s has no measured benchmark that matches %s", path,
            text_quoted(pattern ?: "*"));
    }
    return chosen;
}

Result *stored_read(const char *path, const char *pattern)
{
    Result *result = read_measured(path, pattern);

    for (size_t i = 0; i < result->len; i++) {
        if (((Benchmark *)result->pdata[i])->runs->len > 1) {
            report("all seeds but the first are left out");
            break;
        }
    }
    return result;
}

/* Returns NULL if the benchmark's totals are fit for a tracker. */
static char *why_untracked(const Benchmark *benchmark, const char *event)
{
    if (benchmark_has_failed(benchmark)) {
        return g_strdup_printf("it failed with status %d", benchmark->status);
    }
    if (benchmark->runs_for_set_time) {
        return g_strdup("it runs for a set time");
    }
    if (benchmark_counts_nothing(benchmark)) {
        return g_strdup("nothing was counted in it");
    }
    if (event && !measurement_find(benchmark_first_run(benchmark), event)) {
        return g_strdup_printf("it has no count of %s", text_quoted(event));
    }
    return NULL;
}

Result *stored_read_for_tracker(const char *path, const char *pattern,
                                const char *event)
{
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    Result *all = read_measured(path, pattern), *chosen = g_ptr_array_new();

    for (size_t i = 0; i < all->len; i++) {
        Benchmark *benchmark = all->pdata[i];
        const char *name = tracker_name(benchmark);
        g_autofree char *reason = why_untracked(benchmark, event);

        if (benchmark->follows_dumps && benchmark_counts_nothing(benchmark)) {
            continue;
        }
        if (reason) {
            report("%s is left out, as %s", text_quoted(name), reason);
        } else if (g_hash_table_add(names, (char *)name)) {
            g_ptr_array_add(chosen, benchmark);
        } else {
            die("%s has two benchmarks named %s", path, text_quoted(name));
        }
    }
    if (!chosen->len) {
        die("%s has no figure to export", path);
    }
    return chosen;
}

const Call *stored_graph(Stacks *stacks, const Result *result,
                         const char *event)
{
    Call *root = stacks_add(stacks, NULL, event && *event ?
                            threshold_event(event) : DEFAULT_EVENT, CALL_EVENT);

    for (size_t i = 0; i < result->len; i++) {
        const Benchmark *benchmark = result->pdata[i];
        Call *top = result->len == 1 ? root :
            stacks_add(stacks, root, benchmark_title(benchmark), CALL_COMMAND);

        if (!graph_add(stacks, top, benchmark_first_run(benchmark), false)) {
            die("the result has no counts of %s for its functions",
                text_quoted(root->name));
        }
    }
    return root;
}
