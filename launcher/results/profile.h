/*
 * The lines, calls and chains of calls of one run
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_PROFILE_H
#define PERFVM_PROFILE_H

#include "results/result.h"

#define NO_INDEX UINT32_MAX
#define MAX_CONTEXT_DEPTH 1000

typedef struct Costs {
    uint64_t of[EVENTS];
} Costs;

/* Each part is NULL or 0 if it isn't known. */
typedef struct Position {
    const char *source;
    const char *inlined;
    uint32_t line;
} Position;

/* A function's own costs at one position */
typedef struct Line {
    uint32_t function;
    Position position;
    Costs costs;
} Line;

/*
 * The calls from one position. Their costs are inclusive, except that a call
 * made while the callee was already running adds none. So a function's arcs add
 * up to its inclusive cost. The first function of a thread or signal handler
 * has NO_INDEX as its caller.
 */
typedef struct Arc {
    uint32_t caller, callee;
    Position position;
    uint64_t count;
    Costs costs;
} Arc;

/* A function's own costs under one chain of callers. Parents come first. */
typedef struct Context {
    uint32_t parent, function;
    Costs costs;
} Context;

typedef enum ProfileTable { LINES, ARCS, CONTEXTS, CODE, TABLES } ProfileTable;

/*
 * The tables are kept as text, as they are stored, which takes a fifth of the
 * memory of parsed rows.
 */
struct Profile {
    GPtrArray *names;
    GArray *events;         /* for each column, an index in Costs or -1 */
    GString *tables[TABLES];
    GHashTable *numbers;    /* each name's number, while rows are added */
};

extern const char *const profile_keys[TABLES];

static inline void costs_add(Costs *sum, const Costs *more)
{
    for (int i = 0; i < EVENTS; i++) {
        sum->of[i] += more->of[i];
    }
}

static inline bool costs_are_zero(const Costs *costs)
{
    return !memcmp(costs, &(Costs) { { 0 } }, sizeof(*costs));
}

/* Orders by source, inlined function and line. */
int position_order(const Position *a, const Position *b);

Profile *profile_new(void);

/* These append a row. The profile's events must have been set. */
void profile_add_line(Profile *profile, const Line *line);
void profile_add_arc(Profile *profile, const Arc *arc);
void profile_add_context(Profile *profile, const Context *context);
/* Records a function's shape and is_own. Call it for each one, in order. */
void profile_add_code(Profile *profile, const Function *function);

/* Whether the table has any rows. With --calls off, ARCS and CONTEXTS don't. */
static inline bool profile_has(const Measurement *run, ProfileTable table)
{
    return run->profile->tables[table]->len;
}

/* Whether the tables have a column for @event, which is an index in Costs */
bool profile_has_event(const Measurement *run, int event);

/*
 * Validates a table. For CODE, it also sets each function's shape and is_own.
 */
bool profile_is_valid(const Measurement *run, ProfileTable table);

/* An iterator over a table. Use it through the FOR_EACH macros below. */
typedef struct Row {
    union {
        Line line;
        Arc arc;
        Context context;
    };
    const Measurement *run;
    ProfileTable table;
    const char *next;
    size_t count;
    bool is_damaged;
} Row;

/* Advances a Row and returns it, or NULL at the end or at a damaged row. */
void *profile_next(void *row);

#define FOR_EACH_ROW(Type, item, of_run, of_table) \
    for (const Type *item = \
         profile_next(&(Row) { .run = of_run, .table = of_table }); item; \
         item = profile_next((void *)item))
#define FOR_EACH_LINE(item, run) FOR_EACH_ROW(Line, item, run, LINES)
#define FOR_EACH_ARC(item, run) FOR_EACH_ROW(Arc, item, run, ARCS)
#define FOR_EACH_CONTEXT(item, run) FOR_EACH_ROW(Context, item, run, CONTEXTS)

/*
 * These return an array with a cost for each function. The first returns NULL
 * if the run has no costs by function for @event.
 */
uint64_t *profile_self_costs(const Measurement *run, const char *event);
uint64_t *profile_inclusive_costs(const Measurement *run, int event);

#endif
