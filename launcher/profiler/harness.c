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
#include "results/text.h"
#include "util/error.h"

#define MAX_LINE 8192
#define HAS(roles, role) ((roles) >> HARNESS_##role & 1)
#define ANY_ROUND (1 << HARNESS_ROUND | 1 << HARNESS_ROUND_OF_SECOND | \
                   1 << HARNESS_ROUND_OF_THIRD)
#define ANY_SIGN (ANY_ROUND | 1 << HARNESS_RUNS | 1 << HARNESS_EXTRA_ROUND)
#define ANY_CLOCK (1 << HARNESS_START | 1 << HARNESS_STOP | 1 << HARNESS_CLOCK)

/* For TIMER_INNER_PAIR: what lies before, between and after the inner reads */
enum { BEFORE_PAIR, IN_PAIR, SEGMENTS };

struct Harness {
    const Region *region;
    Dumps *dumps;
    GRegex *lines[HARNESS_KINDS][HARNESS_LINES];
    GHashTable *partial_lines;      /* of GString, by process and descriptor */
    bool stands_back;
    unsigned kinds_seen, kinds_measured;    /* masks */
    GHashTable *former_pids;        /* a set of the harnesses before this one */
    char *problem;                  /* why a benchmark can't be measured */

    /* The harness that is at work */
    const HarnessKind *kind;
    uint32_t pid;
    bool has_extra_rounds;

    /* The current round */
    unsigned running_timers;
    bool has_timed;
    uint64_t iterations;            /* 0 if they aren't known yet */
    char *name;                     /* if it came before the report */

    /* For the pairs of clock reads */
    bool has_begun;
    uint32_t reader_depth;          /* of the frame that reads the clock */
    unsigned reads;                 /* or how many pairs are open */
    bool has_pair, has_inner_stop, is_unclear;
    Snapshot segments[SEGMENTS];
};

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
    h->former_pids = g_hash_table_new(NULL, NULL);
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

static unsigned mask_of(const HarnessKind *kind)
{
    return 1 << (kind - harness_kinds);
}

static void note_problem(Harness *h, char *problem)
{
    g_free(h->problem);
    h->problem = problem;
}

/* One harness's work would be counted for the other's benchmark. */
static void refuse_overlap(Harness *h, uint32_t pid)
{
    if (g_hash_table_contains(h->former_pids, GUINT_TO_POINTER(pid))) {
        note_problem(h, g_strdup("two harnesses ran at once; run one after "
                                 "the other"));
    }
}

/* A script may run several harnesses in turn. */
static void activate(Harness *h, const HarnessKind *kind, uint32_t pid)
{
    if (h->stands_back || (h->kind == kind && h->pid == pid) ||
        (kind != h->region->harness && !h->region->finds_harness)) {
        return;
    }
    refuse_overlap(h, pid);
    if (h->kind && h->pid != pid) {
        g_hash_table_add(h->former_pids, GUINT_TO_POINTER(h->pid));
    }
    h->kind = kind;
    h->pid = pid;
    h->kinds_seen |= mask_of(kind);
    h->has_extra_rounds = h->has_timed = h->has_begun = false;
    h->running_timers = h->iterations = 0;
    dumps_zero(h->dumps);
}

void harness_stand_back(Harness *h)
{
    h->stands_back = !h->kinds_measured;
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
    h->kinds_measured |= mask_of(h->kind);
    h->has_timed = h->has_begun = false;
}

static unsigned roles_of(Harness *h, Thread *thread)
{
    const uint16_t *roles = thread->flow.now.stack->routine->harness_roles.of;
    uint32_t pid = thread->process->pid;

    for (int i = 0; i < HARNESS_KINDS; i++) {
        if (roles[i] & ANY_SIGN) {
            activate(h, &harness_kinds[i], pid);
        }
        if (HAS(roles[i], BYSTANDER)) {
            thread->timer = TIMER_OFF;
        }
    }
    return h->kind && h->pid == pid ? roles[h->kind - harness_kinds] : 0;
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

static void drop_pair(Harness *h)
{
    if (h->has_pair) {
        tally_snapshot_free(&h->segments[IN_PAIR]);
    }
    h->has_pair = false;
}

/*
 * The set-up may read the clock too, so a later pair replaces an earlier one.
 * The reads of the benchmark itself lie in deeper frames. If they were inlined
 * beside the harness's, nothing shows which are whose.
 */
static unsigned read_for_last_pair(Harness *h, uint32_t depth, unsigned roles)
{
    bool is_beside = h->reads && depth == h->reader_depth;

    if (h->reads && depth > h->reader_depth) {
        h->has_inner_stop |= HAS(roles, STOP);
        return 0;
    }
    if (HAS(roles, CLOCK) && h->has_pair) {
        return 0;
    }
    if (HAS(roles, START) || (HAS(roles, CLOCK) && !is_beside)) {
        h->reads = is_beside ? h->reads + 1 : 1;
        h->reader_depth = depth;
        return 1 << HARNESS_ROUND | 1 << HARNESS_START;
    }
    h->is_unclear = h->reads != 1 || !is_beside;
    drop_pair(h);
    h->segments[IN_PAIR] = dumps_take(h->dumps);
    h->has_pair = true;
    h->has_inner_stop = false;
    h->reads = 0;
    return 1 << HARNESS_STOP;
}

static void add_last_pair(Harness *h)
{
    g_autofree char *name = text_quoted(h->name);

    if (h->is_unclear || h->has_inner_stop) {
        note_problem(h, g_strdup_printf(
            "the benchmark %s reads the clock where %s does; read it in an "
            "#[inline(never)] function, or --skip it", name, h->kind->name));
    }
    if (h->has_pair) {
        add_benchmark(h, h->name, h->segments[IN_PAIR], 1);
    }
    h->has_pair = false;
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
static void add_inner_pair(Harness *h)
{
    unsigned taken = CLAMP(h->reads, 1, SEGMENTS + 1) - 1;
    Snapshot rest = dumps_take(h->dumps);

    if (h->reads == 4) {
        tally_snapshot_free(&h->segments[BEFORE_PAIR]);
        tally_snapshot_free(&rest);
        rest = h->segments[IN_PAIR];
    } else {
        for (unsigned i = 0; i < taken; i++) {
            tally_snapshot_append(&rest, &h->segments[i]);
        }
    }
    add_benchmark(h, h->name, rest, 1);
}

static void enter_scope(Harness *h, CallStack *stack)
{
    call_stack_watch(stack, WATCH_SCOPE);
    drop_pair(h);
    h->running_timers = 1;
    h->has_inner_stop = h->is_unclear = false;
    h->reads = 0;
    begin_round(h);
}

static void leave_scope(Harness *h)
{
    if (h->kind->timer == TIMER_LAST_PAIR) {
        add_last_pair(h);
    } else {
        add_inner_pair(h);
    }
    h->running_timers = h->reads = 0;
}

void harness_enter(Harness *h, Thread *thread)
{
    CallStack *stack = thread->flow.now.stack;
    unsigned roles = roles_of(h, thread);

    if (!roles || stack->watched[WATCH_TIMER]) {
        return;
    }
    h->has_extra_rounds |= HAS(roles, EXTRA_ROUND);
    if (HAS(roles, ROUND_OF_SECOND) || HAS(roles, ROUND_OF_THIRD)) {
        count_iterations(h, thread, roles);
        roles = 1 << HARNESS_STOP;
    } else if (HAS(roles, SCOPE)) {
        if (h->has_begun && !stack->watched[WATCH_SCOPE]) {
            enter_scope(h, stack);
        }
        return;
    } else if (!(roles & (ANY_CLOCK | ANY_ROUND))) {
        return;
    } else if (h->kind->timer == TIMER_LAST_PAIR) {
        roles = stack->watched[WATCH_SCOPE]
                ? read_for_last_pair(h, stack->depth, roles) : 0;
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
    bool is_harness = h->kind && h->pid == thread->process->pid;

    if (call_stack_has_left(stack, WATCH_TIMER) && is_harness) {
        if (HAS(stack->timer_roles, ROUND)) {
            begin_round(h);
        }
        if (HAS(stack->timer_roles, START)) {
            set_timer(h, thread, true);
        }
    }
    if (call_stack_has_left(stack, WATCH_SCOPE) && is_harness && h->has_begun) {
        leave_scope(h);
    }
}

static bool line_is(Harness *h, const HarnessKind *kind, HarnessLine type,
                    const GString *line, GMatchInfo **match)
{
    GRegex **regex = &h->lines[kind - harness_kinds][type];

    g_clear_pointer(match, g_match_info_unref);
    if (!kind->lines[type]) {
        return false;
    }
    *regex = *regex ?: g_regex_new(kind->lines[type], G_REGEX_RAW, 0, NULL);
    return g_regex_match_full(*regex, line->str, line->len, 0, 0, match, NULL);
}

static void take_name(Harness *h, const GMatchInfo *match)
{
    g_autofree char *name = g_match_info_fetch_named(match, "name");

    if (name && *name) {
        g_free(h->name);
        h->name = g_steal_pointer(&name);
    }
}

/* A round that runs in batches has more iterations than it announced. */
static void report(Harness *h, const GMatchInfo *match)
{
    g_autofree char *count = g_match_info_fetch_named(match, "iterations");
    uint64_t iterations = count && *count && !h->has_extra_rounds
                          ? g_ascii_strtoull(count, NULL, 10) : h->iterations;

    take_name(h, match);
    if (iterations && iterations <= INT64_MAX && h->name) {
        add_benchmark(h, h->name, dumps_take(h->dumps), iterations);
        g_clear_pointer(&h->name, g_free);
        h->iterations = 0;
    }
}

static void begin_benchmark(Harness *h, const GMatchInfo *match)
{
    take_name(h, match);
    h->has_begun = true;
    h->running_timers = h->reads = 0;
    begin_round(h);
}

/* The harness that @process's output may show to be at work, or NULL */
static const HarnessKind *expected_of(const Harness *h, const Process *process)
{
    const Region *region = h->region;

    if (region->harness || !region->finds_harness || !process->executable) {
        return region->harness;
    }
    for (int i = 0; i < HARNESS_KINDS; i++) {
        const char *interpreter = harness_kinds[i].interpreter;

        if (interpreter && g_str_has_prefix(process->executable, interpreter)) {
            return &harness_kinds[i];
        }
    }
    return NULL;
}

static void read_line(Harness *h, Thread *thread, const GString *line,
                      bool is_whole)
{
    const HarnessKind *expected = expected_of(h, thread->process);
    uint32_t pid = thread->process->pid;
    g_autoptr(GMatchInfo) match = NULL;

    if (expected && is_whole && line_is(h, expected, LINE_RUNS, line, &match)) {
        activate(h, expected, pid);
    }
    /* Another process, such as tee, may repeat the harness's lines later. */
    if (!h->kind || h->pid != pid) {
        refuse_overlap(h, pid);
        return;
    }
    if (line_is(h, h->kind, LINE_NAME, line, &match)) {
        take_name(h, match);
    }
    if (!thread->flow.now.stack->watched[WATCH_SCOPE] &&
        line_is(h, h->kind, LINE_BEGIN, line, &match)) {
        begin_benchmark(h, match);
    } else if (line_is(h, h->kind, LINE_START, line, &match)) {
        set_timer(h, thread, true);
    } else if (line_is(h, h->kind, LINE_STOP, line, &match)) {
        set_timer(h, thread, false);
    } else if (is_whole && h->has_timed && !h->running_timers &&
               line_is(h, h->kind, LINE_REPORT, line, &match)) {
        report(h, match);
    }
}

void harness_read_output(Harness *h, Thread *thread, uint64_t fd,
                         const char *bytes, size_t size)
{
    void *key = (void *)((uint64_t)thread->process->pid << 32 | (uint32_t)fd);
    const char *end = bytes + size;
    GString *line;

    if (h->stands_back || (!h->kind && !expected_of(h, thread->process))) {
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
    const Region *region = h->region;
    unsigned expected = region->requires_harness ? mask_of(region->harness) : 0;
    unsigned silent = (expected | h->kinds_seen) & ~h->kinds_measured;

    if (h->stands_back) {
        return true;
    }
    if (h->problem) {
        return error_set(error, "%s", h->problem);
    }
    if (silent) {
        const HarnessKind *kind = &harness_kinds[__builtin_ctz(silent)];

        return error_set(error, "%s reported no benchmark; perfvm needs %s, "
                         "or --harness none to count the whole command",
                         kind->name, kind->needs);
    }
    return true;
}
