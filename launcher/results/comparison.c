/*
 * Hold two results against each other, and judge the change
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "results/comparison.h"
#include "results/text.h"
#include "util/error.h"
#include "util/report.h"

const char *verdict_name(Verdict verdict)
{
    static const char *const names[] = {
        [VERDICT_NOT_JUDGED] = "not judged",
        [VERDICT_ADDED] = "added",
        [VERDICT_REMOVED] = "removed",
        [VERDICT_WITHIN] = "within",
        [VERDICT_BOTH_FAILED] = "both failed",
        [VERDICT_REGRESSED] = "regressed",
        [VERDICT_FAILED] = "failed",
    };

    return names[verdict];
}

static bool was_measured(const Benchmark *benchmark)
{
    return benchmark && benchmark_first_run(benchmark)->counts->len;
}

static bool is_shared(const Pair *pair, const char *event)
{
    return measurement_find(benchmark_first_run(pair->base), event) &&
           measurement_find(benchmark_first_run(pair->new), event);
}

static bool require_event(const Pair *pair, const char *event, GError **error)
{
    g_autoptr(GString) shared = g_string_new(NULL);

    if (!event || is_shared(pair, event)) {
        return true;
    }
    FOR_EACH(Count, count, benchmark_first_run(pair->base)->counts) {
        if (is_shared(pair, count->event)) {
            g_string_append_printf(shared, "%s%s", shared->len ? ", " : "",
                                   count->event);
        }
    }
    return error_set(error, "%s is not in both results, which share %s",
                     text_quoted(event), text_printable(shared->str));
}

static bool require_events(const Pair *pair, const Criteria *criteria,
                           const GArray *stored, GError **error)
{
    const GArray *lists[] = { criteria->thresholds, stored };

    for (size_t i = 0; i < criteria->events->len; i++) {
        if (!require_event(pair, criteria->events->pdata[i], error)) {
            return false;
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        FOR_EACH(Threshold, each, lists[i]) {
            if (g_pattern_match_simple(each->benchmarks ?: "*", pair->name) &&
                !require_event(pair, each->event, error)) {
                return false;
            }
        }
    }
    return true;
}

static void add_event(Pair *pair, const char *name, const Criteria *criteria,
                      const GArray *stored)
{
    bool is_default = g_ptr_array_find(criteria->events, name, NULL);
    EventChange event = {
        name, spread_of(pair->base, name), spread_of(pair->new, name),
        .threshold = threshold_choose(criteria->thresholds, stored, pair->name,
                                      name, is_default)
    };

    event.noise = spread_noise(event.base, event.new);
    event.is_shown = is_default || event.threshold;
    if (event.threshold) {
        event.is_past = threshold_is_exceeded(event.threshold, event.base.mean,
                                              event.new.mean);
        event.has_regressed = event.is_past &&
                              event.new.mean - event.base.mean > event.noise;
        pair->verdict = MAX(pair->verdict, event.has_regressed
                            ? VERDICT_REGRESSED : VERDICT_WITHIN);
    }
    g_array_append_val(pair->events, event);
}

/* For an event that regressed, or else one that is shown, or else any. */
static void blame(Pair *pair, size_t limit)
{
    for (int interest = 2; interest >= 0; interest--) {
        FOR_EACH(EventChange, event, pair->events) {
            if (event->has_regressed + event->is_shown == interest &&
                blame_functions(&pair->blame, pair->base, pair->new,
                                event->name, limit)) {
                pair->whole = event->base.mean;
                return;
            }
        }
    }
}

/* A program that gave up early has few instructions, and hasn't improved. */
static Verdict judge_statuses(const Pair *pair)
{
    const Benchmark *base = pair->base, *new = pair->new;

    if (!new) {
        return VERDICT_REMOVED;
    }
    if (!was_measured(new) || new->status >= STATUS_KERNEL_WARNED ||
        new->status != (base ? base->status : 0) ||
        (base && !was_measured(base))) {
        return VERDICT_FAILED;
    }
    return !base ? VERDICT_ADDED : new->status ? VERDICT_BOTH_FAILED
                                               : VERDICT_NOT_JUDGED;
}

static GArray *stored_thresholds(const Benchmark *benchmark, GError **error)
{
    GArray *stored = g_array_new(false, false, sizeof(Threshold));

    for (size_t i = 0; benchmark && i < benchmark->thresholds->len; i++) {
        Threshold threshold;

        if (!threshold_parse(benchmark->thresholds->pdata[i], &threshold,
                             error)) {
            g_prefix_error(error, "the new result is damaged: thresholds ");
            return NULL;
        }
        g_array_append_val(stored, threshold);
    }
    return stored;
}

static bool add_pair(Comparison *comparison, const Benchmark *base,
                     const Benchmark *new, const Criteria *criteria,
                     GError **error)
{
    GArray *stored = stored_thresholds(new, error);
    Pair pair = {
        (new ?: base)->name, base, new,
        .events = g_array_new(false, false, sizeof(EventChange))
    };

    if (!stored) {
        return false;
    }
    pair.verdict = judge_statuses(&pair);
    if (was_measured(base) && was_measured(new)) {
        if (!require_events(&pair, criteria, stored, error)) {
            return false;
        }
        FOR_EACH(Count, count, benchmark_first_run(base)->counts) {
            if (is_shared(&pair, count->event)) {
                add_event(&pair, count->event, criteria, stored);
            }
        }
        blame(&pair, criteria->functions);
    }
    comparison->has_thresholds |= stored->len > 0;
    comparison->verdict = MAX(comparison->verdict, pair.verdict);
    g_array_append_val(comparison->pairs, pair);
    return true;
}

static bool check_patterns(const Comparison *comparison,
                           const GArray *thresholds, GError **error)
{
    FOR_EACH(Threshold, threshold, thresholds) {
        bool is_used = !threshold->benchmarks;

        FOR_EACH(Pair, pair, comparison->pairs) {
            is_used = is_used ||
                      g_pattern_match_simple(threshold->benchmarks, pair->name);
        }
        if (!is_used) {
            return error_set(error, "--threshold: no benchmark matches %s",
                             text_quoted(threshold->benchmarks));
        }
    }
    return true;
}

bool comparison_make(Comparison *comparison, const Result *base,
                     const Result *new, const Criteria *criteria,
                     GError **error)
{
    bool share_any = false;

    *comparison = (Comparison) {
        g_array_new(false, false, sizeof(Pair)),
        .has_thresholds = criteria->thresholds->len
    };
    for (size_t i = 0; i < new->len; i++) {
        const Benchmark *after = new->pdata[i];
        const Benchmark *before = result_find(base, after->name);

        share_any |= before != NULL;
        if (!add_pair(comparison, before, after, criteria, error)) {
            return false;
        }
    }
    for (size_t i = 0; i < base->len; i++) {
        const Benchmark *before = base->pdata[i];

        if (!result_find(new, before->name)) {
            add_pair(comparison, before, NULL, criteria, NULL);
        }
    }
    if (!share_any) {
        return error_set(error, "the two results have no benchmark in common");
    }
    return check_patterns(comparison, criteria->thresholds, error);
}
