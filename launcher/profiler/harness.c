/*
 * Follow a benchmark harness's timer, and dump each of its benchmarks
 *
 * A harness runs each benchmark in rounds, of which all but the last calibrate
 * it. Only what its timer covers is counted, each round starts from 0, and the
 * line that reports the benchmark gives the last round its name.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "profiler/harness.h"
#include "util/error.h"

#define MAX_LINE 8192
#define HAS(roles, role) ((roles) >> HARNESS_##role & 1)
#define ANY_ROUND (1 << HARNESS_ROUND | 1 << HARNESS_ROUND_OF_SECOND | \
                   1 << HARNESS_ROUND_OF_THIRD)
#define ANY_CLOCK (1 << HARNESS_START | 1 << HARNESS_STOP | 1 << HARNESS_CLOCK)

/* For TIMER_INNER_PAIR: what lies before, between and after the inner reads */
enum { BEFORE_PAIR, IN_PAIR, SEGMENTS };

struct Harness {
    const Region *region;
    Dumps *dumps;
    const HarnessKind *kind;
    bool stands_back;
    GRegex *lines[HARNESS_LINES];   /* of @kind, or else of region->harness */
    GHashTable *partial_lines;      /* of GString, by process and descriptor */
    size_t benchmarks;

    /* The current round */
    unsigned running_timers;
    bool has_timed;
    uint64_t iterations;            /* 0 if they aren't known yet */
    char *name;                     /* if it came before the round */

    /* For the pairs of clock reads */
    bool has_begun;
    uint32_t reader_depth;          /* of the frame that reads the clock */
    unsigned reads;                 /* or how many pairs are open */
    Snapshot segments[SEGMENTS];
};

static void compile_lines(Harness *h, const HarnessKind *kind)
{
    for (int i = 0; i < HARNESS_LINES; i++) {
        g_clear_pointer(&h->lines[i], g_regex_unref);
        if (kind->lines[i]) {
            h->lines[i] = g_regex_new(kind->lines[i], G_REGEX_RAW, 0, NULL);
        }
    }
}

static void free_string(void *string)
{
    g_string_free(string, true);
}

Harness *harness_new(const Region *region, Dumps *dumps)
{
    Harness *h = g_new0(Harness, 1);

    h->region = region;
    h->dumps = dumps;
    h->partial_lines = g_hash_table_new_full(NULL, NULL, NULL, free_string);
    if (region->harness) {
        compile_lines(h, region->harness);
    }
    return h;
}

const HarnessKind *harness_kind(const Harness *h)
{
    return h->kind;
}

bool harness_lets_count(const Harness *h, const Thread *thread)
{
    if (!h->kind) {
        return true;
    }
    /* A thread with no timer of its own works for one that has. */
    return thread && thread->timer != TIMER_UNUSED ? thread->timer == TIMER_ON
                                                   : h->running_timers > 0;
}

static void activate(Harness *h, const HarnessKind *kind)
{
    h->kind = kind;
    compile_lines(h, kind);
    dumps_zero(h->dumps);
}

void harness_stand_back(Harness *h)
{
    h->stands_back = !h->benchmarks;
    if (h->stands_back) {
        h->kind = NULL;
    }
}

static void begin_round(Harness *h)
{
    dumps_zero(h->dumps);
    h->has_timed = h->running_timers > 0;
    h->iterations = 0;
}

static void set_timer(Harness *h, Thread *thread, bool is_on)
{
    h->has_timed |= is_on;
    if (h->kind->timer != TIMER_OF_THREAD) {
        h->running_timers = is_on;
        return;
    }
    h->running_timers += is_on - (thread->timer == TIMER_ON);
    thread->timer = is_on ? TIMER_ON : TIMER_OFF;
}

static void add_benchmark(Harness *h, const char *name, Snapshot snapshot,
                          uint64_t iterations)
{
    dumps_add(h->dumps, name, snapshot, iterations);
    h->benchmarks++;
    h->has_timed = h->has_begun = false;
}

static bool may_activate(const Harness *h, const HarnessKind *kind)
{
    return !h->kind && !h->stands_back &&
           (h->region->harness ? h->region->harness == kind
                               : h->region->finds_harness);
}

static unsigned roles_of(Harness *h, const Routine *routine)
{
    for (int i = 0; i < HARNESS_KINDS; i++) {
        unsigned roles = routine->harness_roles.of[i];

        if (roles & (ANY_ROUND | 1 << HARNESS_RUNS) &&
            may_activate(h, &harness_kinds[i])) {
            activate(h, &harness_kinds[i]);
        }
        if (h->kind == &harness_kinds[i]) {
            return roles;
        }
    }
    return 0;
}

/* Each thread of a round announces its own iterations before any is timed. */
static void count_iterations(Harness *h, const Thread *thread, unsigned roles)
{
    if (h->has_timed) {
        h->running_timers = 0;
        begin_round(h);
    }
    h->iterations +=
        thread->flow.now.arguments[HAS(roles, ROUND_OF_SECOND) ? 1 : 2];
}

/*
 * The set-up may read the clock too, so a later pair replaces an earlier one.
 * The reads of the benchmark itself lie inside the pair.
 */
static unsigned read_for_last_pair(Harness *h, uint32_t depth, unsigned roles)
{
    bool starts = HAS(roles, START) || (HAS(roles, CLOCK) && !h->reads);

    if (h->reads && depth > h->reader_depth) {
        return 0;
    }
    if (starts && h->reads && depth == h->reader_depth) {
        h->reads++;
        return 0;
    }
    if (starts) {
        h->reads = 1;
        h->reader_depth = depth;
        return 1 << HARNESS_ROUND | 1 << HARNESS_START;
    }
    return h->reads && !--h->reads ? 1 << HARNESS_STOP : 0;
}

static unsigned read_for_inner_pair(Harness *h, uint32_t depth)
{
    if (!h->reads) {
        h->reader_depth = depth;
    } else if (depth != h->reader_depth) {
        return 0;
    } else if (h->reads <= SEGMENTS) {
        h->segments[h->reads - 1] = dumps_take(h->dumps);
    }
    h->reads++;
    return 1 << HARNESS_STOP | 1 << HARNESS_START;
}

/*
 * With another number of reads than four, the benchmark has a clock of its own.
 * Then the whole scope counts.
 */
static void leave_scope(Harness *h)
{
    unsigned taken = CLAMP(h->reads, 1, SEGMENTS + 1) - 1;
    Snapshot rest = dumps_take(h->dumps);

    h->running_timers = 0;
    if (h->reads == 4) {
        tally_snapshot_free(&h->segments[BEFORE_PAIR]);
        tally_snapshot_free(&rest);
        rest = h->segments[IN_PAIR];
    } else {
        for (unsigned i = 0; i < taken; i++) {
            tally_snapshot_append(&rest, &h->segments[i]);
        }
    }
    h->reads = 0;
    add_benchmark(h, h->name, rest, 1);
}

void harness_enter(Harness *h, Thread *thread)
{
    CallStack *stack = thread->flow.now.stack;
    unsigned roles = roles_of(h, stack->routine);

    if (!roles || stack->watched[WATCH_TIMER]) {
        return;
    }
    if (HAS(roles, ROUND_OF_SECOND) || HAS(roles, ROUND_OF_THIRD)) {
        count_iterations(h, thread, roles);
        roles = 1 << HARNESS_STOP;
    } else if (HAS(roles, SCOPE)) {
        if (h->has_begun && !stack->watched[WATCH_SCOPE]) {
            call_stack_watch(stack, WATCH_SCOPE);
            h->running_timers = 1;
            h->reads = 0;
            begin_round(h);
        }
        return;
    } else if (!(roles & (ANY_CLOCK | ANY_ROUND))) {
        return;
    } else if (h->kind->timer == TIMER_LAST_PAIR) {
        roles = h->has_begun ? read_for_last_pair(h, stack->depth, roles) : 0;
    } else if (h->kind->timer == TIMER_INNER_PAIR) {
        roles = stack->watched[WATCH_SCOPE]
                ? read_for_inner_pair(h, stack->depth) : 0;
    }
    if (HAS(roles, STOP)) {
        set_timer(h, thread, false);
    }
    stack->timer_roles = roles;
    call_stack_watch(stack, WATCH_TIMER);
}

void harness_check_returns(Harness *h, Thread *thread)
{
    CallStack *stack = thread->flow.now.stack;

    if (call_stack_has_left(stack, WATCH_TIMER) && h->kind) {
        if (HAS(stack->timer_roles, ROUND)) {
            begin_round(h);
        }
        if (HAS(stack->timer_roles, START)) {
            set_timer(h, thread, true);
        }
    }
    if (call_stack_has_left(stack, WATCH_SCOPE) && h->kind && h->has_begun) {
        leave_scope(h);
    }
}

static bool line_is(const Harness *h, HarnessLine kind, const GString *line,
                    GMatchInfo **match)
{
    g_clear_pointer(match, g_match_info_unref);
    return h->lines[kind] &&
           g_regex_match_full(h->lines[kind], line->str, line->len, 0, 0, match,
                              NULL);
}

static void report(Harness *h, const GMatchInfo *match)
{
    g_autofree char *name = g_match_info_fetch_named(match, "name");
    g_autofree char *count = g_match_info_fetch_named(match, "iterations");
    uint64_t iterations = count ? g_ascii_strtoull(count, NULL, 10)
                                : h->iterations;

    if (h->kind->timer == TIMER_LAST_PAIR) {
        iterations = 1;
        h->running_timers = 0;
    }
    if (iterations && iterations <= INT64_MAX && name && *name) {
        add_benchmark(h, name, dumps_take(h->dumps), iterations);
        h->iterations = 0;
    }
}

static void begin_benchmark(Harness *h, const GMatchInfo *match)
{
    g_free(h->name);
    h->name = g_match_info_fetch_named(match, "name");
    h->has_begun = true;
    h->running_timers = h->reads = 0;
    begin_round(h);
}

static void read_line(Harness *h, Thread *thread, const GString *line,
                      bool is_whole)
{
    g_autoptr(GMatchInfo) match = NULL;

    if (may_activate(h, h->region->harness) && is_whole &&
        line_is(h, LINE_RUNS, line, &match)) {
        activate(h, h->region->harness);
    }
    if (!h->kind) {
        return;
    }
    if (!thread->flow.now.stack->watched[WATCH_SCOPE] &&
        line_is(h, LINE_BEGIN, line, &match)) {
        begin_benchmark(h, match);
    } else if (line_is(h, LINE_START, line, &match)) {
        set_timer(h, thread, true);
    } else if (line_is(h, LINE_STOP, line, &match)) {
        set_timer(h, thread, false);
    } else if (is_whole && h->has_timed &&
               (!h->running_timers || h->kind->timer == TIMER_LAST_PAIR) &&
               line_is(h, LINE_REPORT, line, &match)) {
        report(h, match);
    }
}

void harness_read_output(Harness *h, Thread *thread, uint64_t fd,
                         const char *bytes, size_t size)
{
    void *key = (void *)((uint64_t)thread->process->pid << 32 | (uint32_t)fd);
    const char *end = bytes + size;
    GString *line;

    if (!h->kind && (!h->lines[LINE_RUNS] || h->stands_back)) {
        return;
    }
    line = g_hash_table_lookup(h->partial_lines, key);
    if (!line) {
        line = g_string_new(NULL);
        g_hash_table_insert(h->partial_lines, key, line);
    }
    while (bytes < end) {
        const char *newline = memchr(bytes, '\n', end - bytes);

        if (line->len < MAX_LINE) {
            g_string_append_len(line, bytes, (newline ?: end) - bytes);
        }
        read_line(h, thread, line, newline);
        if (!newline) {
            return;
        }
        g_string_truncate(line, 0);
        bytes = newline + 1;
    }
    g_hash_table_remove(h->partial_lines, key);
}

bool harness_finish(const Harness *h, GError **error)
{
    return !h->kind || h->benchmarks ||
           error_set(error, "the command uses %s, which reported no benchmark; "
                     "--harness none counts the whole command", h->kind->name);
}
