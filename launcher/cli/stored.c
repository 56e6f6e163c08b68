/*
 * Load a stored result, for export and flamegraph
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "cli/die.h"
#include "cli/stored.h"
#include "results/graph.h"
#include "results/thresholds.h"
#include "util/report.h"

Result *stored_read(const char *path, const char *pattern)
{
    GError *error = NULL;
    Result *all = result_read_all(path, &error), *chosen = g_ptr_array_new();
    bool has_other_runs = false;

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
            has_other_runs |= benchmark->runs->len > 1;
        } else {
            report("%s is left out, as it was not measured",
                   text_quoted(benchmark_title(benchmark)));
        }
    }
    if (!chosen->len) {
        die("%s has no measured benchmark that matches %s", path,
            text_quoted(pattern ?: "*"));
    }
    if (has_other_runs) {
        report("all seeds but the first are left out");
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
