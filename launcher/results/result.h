/*
 * What perfvm stat measures and stores. docs/results.md has the format.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_RESULT_H
#define PERFVM_RESULT_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "include/qemu/qemu-pmu-journal.h"

/* Every const char * here is interned, so equal texts are equal pointers. */

#define RESULT_FORMAT "perfvm-stat"
#define RESULT_VERSION 1

#define DEFAULT_EVENT "instructions:u"
#define NO_SYMBOL "[no symbol]"
#define REPEATING_TURNED_OFF "it was made with --repeatable=off"
#define NO_INDEX UINT32_MAX
#define MAX_CONTEXT_DEPTH 1000

/* Of user mode */
typedef struct Costs {
    uint64_t of[JOURNAL_EVENTS];
} Costs;

typedef struct Function {
    const char *file, *name;
    uint64_t instructions;
} Function;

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
 * The calls from one position. Their costs are inclusive, but for those made
 * while the callee was already running. So a function's arcs add up to its
 * inclusive cost. A thread or a signal handler starts with no caller.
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

typedef struct Count {
    const char *event;
    uint64_t value;
} Count;

/* One run */
typedef struct Measurement {
    uint32_t seed;
    const char *fingerprint;    /* empty unless the run repeats */
    GArray *counts;             /* none if the command wasn't measured */
    GArray *functions;          /* the busiest first */
    GArray *lines;              /* by function; none from the first release */
    GArray *arcs, *contexts;    /* none with --calls off */
} Measurement;

typedef struct Setting {
    const char *key, *value;
} Setting;

typedef struct Benchmark {
    const char *name;           /* empty for a command that has none */
    int status;
    const char *why_unrepeatable;
    GPtrArray *command, *thresholds, *notes;    /* of texts */
    GArray *setup, *libraries;                  /* of Setting */
    GPtrArray *runs;            /* of Measurement, at least one */
} Benchmark;

/* Of Benchmark. It lasts as long as the process. */
typedef GPtrArray Result;

#define FOR_EACH(type, item, array) \
    for (type *item = (type *)(array)->data; \
         item != (type *)(array)->data + (array)->len; item++)

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static inline void costs_add(Costs *sum, const Costs *more)
{
    for (int i = 0; i < JOURNAL_EVENTS; i++) {
        sum->of[i] += more->of[i];
    }
}

static inline bool costs_are_zero(const Costs *costs)
{
    return !memcmp(costs, &(Costs) { { 0 } }, sizeof(*costs));
}

static inline Measurement *benchmark_first_run(const Benchmark *benchmark)
{
    return benchmark->runs->pdata[0];
}

/* Interns any bytes, as valid UTF-8. */
const char *result_text(const char *bytes);

/* As perf has it, for a @mode of 'u' or 'k'. */
const char *event_name(int event, char mode);
/* Where Costs has the event of this name, or -1. */
int event_index(const char *name);

/* For a GHashTable, by file and name */
guint function_hash(const void *function);
gboolean function_equal(const void *a, const void *b);

/* By source, inlined function and line */
int position_order(const Position *a, const Position *b);

Measurement *measurement_new(void);
const Count *measurement_find(const Measurement *run, const char *event);
/* Each function's own cost, or NULL if the run hasn't got those of @event. */
uint64_t *measurement_self_costs(const Measurement *run, const char *event);
uint64_t *measurement_inclusive_costs(const Measurement *run, int event);

Benchmark *benchmark_new(const char *name);
/* Its name, or else its program's. */
const char *benchmark_title(const Benchmark *benchmark);
char *benchmark_command_line(const Benchmark *benchmark);

void settings_add(GArray *settings, const char *key, const char *value);
const char *settings_find(const GArray *settings, const char *key);

Benchmark *result_find(const Result *result, const char *name);

/* result-read.c. The first takes @text, which its errors call @name. */
Result *result_parse(char *text, size_t length, const char *name,
                     GError **error);
Result *result_read(const char *path, GError **error);
/* As result_read(), or all the *.json files in a folder and below it. */
Result *result_read_all(const char *path, GError **error);

/* result-write.c */
char *result_to_json(const Result *result);

#endif
