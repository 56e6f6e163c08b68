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
#define KERNEL_FILE "[kernel]"
#define OTHER_CALLS "[other calls]"
#define REPEATING_TURNED_OFF "it was made with --repeatable=off"

/*
 * The indices in Costs. The journal's events of user mode come first, and the
 * same for the kernel come last.
 */
enum {
    EVENT_ALLOCATIONS = JOURNAL_EVENTS,
    EVENT_ALLOCATED_BYTES,
    EVENT_PEAK_HEAP_BYTES,
    EVENT_PAGE_FAULTS,
    EVENT_KERNEL,
    EVENTS = EVENT_KERNEL + JOURNAL_EVENTS
};

typedef struct Function {
    const char *file, *name;    /* the key in a pointer_pair_table_new() */
    uint64_t instructions;
    uint32_t shape;     /* a hash of the instructions that ran, or 0 */
    bool is_own;        /* it is the user's code, and not a library's */
} Function;

typedef struct Profile Profile;

typedef struct Count {
    const char *event;
    uint64_t value;
    uint64_t total;     /* with iterations: the value before it was divided */
} Count;

/* All the threads that have one name, in all processes of one program */
typedef struct ThreadCounts {
    const char *program, *name;
    GArray *counts;
} ThreadCounts;

/* One run */
typedef struct Measurement {
    uint32_t seed;
    const char *fingerprint;    /* empty unless the run repeats */
    GArray *counts;             /* none if the command wasn't measured */
    GArray *functions;          /* the busiest first */
    Profile *profile;
    GArray *threads;            /* of ThreadCounts */
    /* For a harness's benchmark: all counts have been divided by this. */
    uint64_t iterations;
    /*
     * The profile has one total for each function, with no source lines, and
     * it may lack the names of the C library's functions.
     */
    bool is_coarse;
} Measurement;

typedef struct Setting {
    const char *key, *value;
} Setting;

typedef struct Benchmark {
    const char *name;           /* empty for a command that has none */
    int status, expected_status;
    /* it is the rest of a run, after its last dump */
    bool follows_dumps;
    const char *commit;         /* NULL outside a git checkout */
    const char *why_unrepeatable;
    GPtrArray *command, *thresholds, *notes;    /* of strings */
    GArray *setup, *libraries, *unread, *sources;   /* of Setting */
    GArray *unmeasured;         /* of Setting: for an event, the reason */
    GPtrArray *stacks;          /* lines that show the killed threads */
    /* The command has read a clock often enough to be steered by it. */
    bool watches_clock;
    bool runs_for_set_time;     /* and so its counts say nothing of its cost */
    size_t stored_size;         /* its share of the file that it came from */
    GPtrArray *runs;            /* of Measurement, at least one */
} Benchmark;

/* An array of Benchmark. It is never freed. */
typedef GPtrArray Result;

#define FOR_EACH(type, item, array) \
    for (type *item = (type *)(array)->data; \
         item != (type *)(array)->data + (array)->len; item++)

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static inline Measurement *benchmark_first_run(const Benchmark *benchmark)
{
    return benchmark->runs->pdata[0];
}

/* Interns any bytes, as valid UTF-8. */
const char *result_text(const char *bytes);

/* The name of the event at this index in Costs, as perf would spell it */
const char *event_name(int event);
/* The index in Costs of the event with this name, or -1 */
int event_index(const char *name);

Measurement *measurement_new(void);
const Count *counts_find(const GArray *counts, const char *event);

static inline const Count *measurement_find(const Measurement *run,
                                            const char *event)
{
    return counts_find(run->counts, event);
}

Benchmark *benchmark_new(const char *name);
/* The benchmark's name, or its program's if it has none */
const char *benchmark_title(const Benchmark *benchmark);
bool benchmark_counts_nothing(const Benchmark *benchmark);

static inline bool benchmark_has_failed(const Benchmark *benchmark)
{
    return benchmark->status != benchmark->expected_status;
}

/* What perfvm stat exits with: 0 if and only if the status was as expected */
static inline int benchmark_exit_status(const Benchmark *benchmark)
{
    return benchmark_has_failed(benchmark) ? benchmark->status ?: 1 : 0;
}

char *benchmark_command_line(const Benchmark *benchmark);

void settings_add(GArray *settings, const char *key, const char *value);
const char *settings_find(const GArray *settings, const char *key);

/* The digest that is stored for a value that may be secret, or "" for "" */
#define DIGEST_PREFIX "digest "
const char *settings_digest(const char *value);

/* Returns a table of the result's benchmarks, by name. */
GHashTable *result_index(const Result *result);
/* The benchmark with no name, or NULL */
Benchmark *result_unnamed(const Result *result);

/* result-read.c. result_parse() frees @text, and calls it @name in errors. */
Result *result_parse(char *text, size_t length, const char *name,
                     GError **error);
Result *result_read(const char *path, GError **error);
/* As result_read(), or all the *.json files in a folder and below it. */
Result *result_read_all(const char *path, GError **error);

/* result-write.c */
char *result_to_json(const Result *result);

#endif
