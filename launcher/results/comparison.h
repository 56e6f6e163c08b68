/*
 * Compare two results, and judge the change against the thresholds
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_COMPARISON_H
#define PERFVM_COMPARISON_H

#include "results/blame.h"
#include "results/spread.h"
#include "results/thresholds.h"

typedef struct Criteria {
    GArray *thresholds;
    GPtrArray *events;      /* the events of thresholds that name none */
    BlameOptions functions;
    bool allows_missing;
} Criteria;

/* In order from best to worst */
typedef enum Verdict {
    VERDICT_NOT_JUDGED,
    VERDICT_ADDED,
    VERDICT_REMOVED,
    VERDICT_WITHIN,
    VERDICT_MISSING,        /* removed, where that isn't allowed */
    VERDICT_BOTH_FAILED,
    VERDICT_REGRESSED,
    VERDICT_FAILED,
} Verdict;

typedef struct EventChange {
    const char *name;
    Spread base, new;
    uint64_t noise;
    const Threshold *threshold;     /* NULL if it is not judged */
    /* the new side's looser one was overruled */
    bool is_loosened;
    bool is_shown;                  /* it is judged, or --event names it */
    bool is_past;                   /* it grew by more than the threshold */
    bool has_regressed;             /* and by more than the noise */
} EventChange;

/* One benchmark, of which either side may be NULL */
typedef struct Pair {
    const char *name;
    const Benchmark *base, *new;
    Verdict verdict;
    GArray *events;         /* of EventChange, for the events that both have */
    Blame blame;            /* its event is NULL if there is none */
    uint64_t whole;         /* the base's count of that event */
} Pair;

typedef struct Comparison {
    GArray *pairs;
    Verdict verdict;
    bool has_thresholds;
} Comparison;

bool comparison_make(Comparison *comparison, const Result *base,
                     const Result *new, const Criteria *criteria,
                     GError **error);

static inline bool comparison_fails(const Comparison *comparison)
{
    return comparison->has_thresholds &&
           comparison->verdict >= VERDICT_MISSING;
}

const char *verdict_name(Verdict verdict);

/* Pointers to the pairs, by verdict and then by the size of their change */
GPtrArray *comparison_worst_first(const Comparison *comparison);

static inline bool event_has_several_runs(const EventChange *event)
{
    return event->base.runs + event->new.runs > 2;
}

/* The event that the pair's verdict rests on, or NULL if it has no events */
const EventChange *pair_main_event(const Pair *pair);

/*
 * Whether a pair, or one of its changes, is worth showing. One that is far
 * below the threshold is not.
 */
bool pair_is_notable(const Pair *pair);
bool pair_shows_change(const Pair *pair, const Change *change);

#endif
