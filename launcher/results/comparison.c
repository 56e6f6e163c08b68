/*
 * Compare two results, and judge the change against the thresholds
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <math.h>

#include "results/comparison.h"
#include "results/text.h"
#include "util/error.h"
#include "util/report.h"

/* A change this many times smaller than the threshold is not shown. */
#define FAR_BELOW 10

const char *verdict_name(Verdict verdict)
{
    static const char *const names[] = {
        [VERDICT_NOT_JUDGED] = "not judged",
        [VERDICT_ADDED] = "added",
        [VERDICT_REMOVED] = "removed",
        [VERDICT_WITHIN] = "within",
        [VERDICT_MISSING] = "removed",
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

static bool both_have_event(const Pair *pair, const char *event)
{
    return measurement_find(benchmark_first_run(pair->base), event) &&
           measurement_find(benchmark_first_run(pair->new), event);
}

static bool require_event(const Pair *pair, const char *event, GError **error)
{
    g_autoptr(GString) shared = g_string_new(NULL);
    const char *reason;

    if (!event || both_have_event(pair, event)) {
        return true;
    }
    reason = settings_find(pair->new->unmeasured, event) ?:
             settings_find(pair->base->unmeasured, event);
    if (reason) {
        return error_set(error, "%s was not measured: %s", text_quoted(event),
                         text_printable(reason));
    }
    FOR_EACH(Count, count, benchmark_first_run(pair->base)->counts) {
        if (both_have_event(pair, count->event)) {
            g_string_append_printf(shared, "%s%s", shared->len ? ", " : "",
                                   count->event);
        }
    }
    return error_set(error, "%s is not in both results, which share %s",
                     text_quoted(event), text_printable(shared->str));
}

static bool require_events(const Pair *pair, const Criteria *criteria,
                           GArray *const stored[SIDES], GError **error)
{
    const GArray *lists[] = { criteria->thresholds, stored[NEW] };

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
                      GArray *const stored[SIDES])
{
    bool is_default = g_ptr_array_find(criteria->events, name, NULL);
    unsigned scale = MAX(spread_scale(pair->base), spread_scale(pair->new));
    EventChange event = {
        name, spread_of(pair->base, name, scale),
        spread_of(pair->new, name, scale),
        .threshold = threshold_choose(criteria->thresholds, stored[NEW],
                                      pair->name, name, is_default)
    };
    const Threshold *earlier = threshold_choose(
        criteria->thresholds, stored[BASE], pair->name, name, is_default);

    /* The stricter threshold counts, so a commit can't raise its own limit. */
    event.is_loosened = earlier && (!event.threshold ||
                                    earlier->limit < event.threshold->limit);
    event.threshold = event.is_loosened ? earlier : event.threshold;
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

/* 2 for an event that regressed, 1 for another that is shown, or else 0 */
static int interest_in(const EventChange *event)
{
    return event->has_regressed + event->is_shown;
}

static void blame_main_event(Pair *pair, const BlameOptions *options)
{
    for (int interest = 2; interest >= 0; interest--) {
        FOR_EACH(EventChange, event, pair->events) {
            if (interest_in(event) == interest &&
                blame_functions(&pair->blame, pair->base, pair->new,
                                event->name, options)) {
                pair->whole = event->base.mean / event->base.scale;
                return;
            }
        }
    }
}

/* The rest of a run after its last dump may rightly be empty on both sides. */
static bool has_counted(const Pair *pair)
{
    return !benchmark_counts_nothing(pair->new) ||
           (pair->new->follows_dumps &&
            (!pair->base || benchmark_counts_nothing(pair->base)));
}

static bool has_meaning(const Benchmark *benchmark)
{
    return was_measured(benchmark) && !benchmark->runs_for_set_time;
}

/* A program that gave up early has few instructions, and hasn't improved. */
static Verdict judge_statuses(const Pair *pair, const Criteria *criteria)
{
    const Benchmark *base = pair->base, *new = pair->new;

    if (!new) {
        return criteria->allows_missing ? VERDICT_REMOVED : VERDICT_MISSING;
    }
    if (!has_meaning(new) || !has_counted(pair) ||
        (base && (!has_meaning(base) || new->status != base->status))) {
        return VERDICT_FAILED;
    }
    if (benchmark_has_failed(new)) {
        return base && new->status < STATUS_DEADLOCK ? VERDICT_BOTH_FAILED
                                                     : VERDICT_FAILED;
    }
    return base ? VERDICT_NOT_JUDGED : VERDICT_ADDED;
}

static GArray *stored_thresholds(const Benchmark *benchmark, GError **error)
{
    GArray *stored = g_array_new(false, false, sizeof(Threshold));

    for (size_t i = 0; benchmark && i < benchmark->thresholds->len; i++) {
        Threshold threshold;

        if (!threshold_parse(benchmark->thresholds->pdata[i], &threshold,
                             error)) {
            g_prefix_error(error, "a result is damaged: thresholds ");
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
    GArray *stored[SIDES] = { stored_thresholds(base, error) };
    Pair pair = {
        (new ?: base)->name, base, new,
        .events = g_array_new(false, false, sizeof(EventChange))
    };

    stored[NEW] = stored[BASE] ? stored_thresholds(new, error) : NULL;
    if (!stored[NEW]) {
        return false;
    }
    pair.verdict = judge_statuses(&pair, criteria);
    if (was_measured(base) && was_measured(new)) {
        if (!require_events(&pair, criteria, stored, error)) {
            return false;
        }
        FOR_EACH(Count, count, benchmark_first_run(base)->counts) {
            if (both_have_event(&pair, count->event)) {
                add_event(&pair, count->event, criteria, stored);
            }
        }
        blame_main_event(&pair, &criteria->functions);
    }
    comparison->has_thresholds |= stored[BASE]->len || stored[NEW]->len;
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
    g_autoptr(GHashTable) old_names = result_index(base);
    g_autoptr(GHashTable) new_names = result_index(new);
    bool share_any = false;

    *comparison = (Comparison) {
        g_array_new(false, false, sizeof(Pair)),
        .has_thresholds = criteria->thresholds->len
    };
    for (size_t i = 0; i < new->len; i++) {
        const Benchmark *after = new->pdata[i];
        const Benchmark *before = g_hash_table_lookup(old_names, after->name);

        share_any |= before != NULL;
        if (!add_pair(comparison, before, after, criteria, error)) {
            return false;
        }
    }
    for (size_t i = 0; i < base->len; i++) {
        const Benchmark *before = base->pdata[i];

        if (!g_hash_table_contains(new_names, before->name) &&
            !add_pair(comparison, before, NULL, criteria, error)) {
            return false;
        }
    }
    if (!share_any) {
        return error_set(error, "the two results have no benchmark in common");
    }
    return check_patterns(comparison, criteria->thresholds, error);
}

const EventChange *pair_main_event(const Pair *pair)
{
    const EventChange *best = NULL;

    FOR_EACH(EventChange, event, pair->events) {
        if (!best || interest_in(event) > interest_in(best)) {
            best = event;
        }
    }
    return best;
}

static double share_changed(const EventChange *event)
{
    return !event ? 0 : fabs((double)event->new.mean - event->base.mean) /
                        MAX(event->base.mean, 1);
}

static int worst_first(const void *first, const void *second)
{
    const Pair *a = *(Pair **)first, *b = *(Pair **)second;

    return ORDER(b->verdict, a->verdict) ?:
           ORDER(share_changed(pair_main_event(b)),
                 share_changed(pair_main_event(a)));
}

GPtrArray *comparison_worst_first(const Comparison *comparison)
{
    GPtrArray *pairs = g_ptr_array_new();

    FOR_EACH(Pair, pair, comparison->pairs) {
        g_ptr_array_add(pairs, pair);
    }
    g_ptr_array_sort(pairs, worst_first);
    return pairs;
}

/* The share of the total below which a change is of no interest */
static double slight_share(const EventChange *event)
{
    return event->threshold
           ? threshold_percent(event->threshold) / 100 / FAR_BELOW : 0;
}

bool pair_shows_change(const Pair *pair, const Change *change)
{
    const Change *first = (Change *)pair->blame.changes->data;
    double size = fabs((double)change->change);

    FOR_EACH(EventChange, event, pair->events) {
        /* A regression may be spread over many small changes. */
        if (event->name == pair->blame.event) {
            return size >= slight_share(event) * pair->whole ||
                   (event->is_past &&
                    size * FAR_BELOW >= fabs((double)first->change));
        }
    }
    return true;
}

bool pair_is_notable(const Pair *pair)
{
    FOR_EACH(EventChange, event, pair->events) {
        if (event->is_shown && share_changed(event) > slight_share(event)) {
            return true;
        }
    }
    if (pair->blame.event) {
        FOR_EACH(Change, change, pair->blame.changes) {
            if (pair_shows_change(pair, change)) {
                return true;
            }
        }
    }
    return false;
}
