/*
 * The sentences of a comparison, for every format
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "results/shorten.h"
#include "results/script.h"
#include "results/text.h"
#include "results/wording.h"

#define IF_RIGHT "If that status is the right one, say so with " \
                 "--expect-status or a suite's status."
#define MAX_NAMED 5
#define MAX_VALUE_WIDTH 200
#define NARROWEST_NAME 12

static void add_marked(GString *text, const char *before, const char *name,
                       size_t width)
{
    g_autofree char *brief = name_cut(name, width);
    g_autofree char *marked = text_marked(brief);

    g_string_append(g_string_append(text, before), marked);
}

char *wording_name(const Pair *pair)
{
    return text_marked(benchmark_title(pair->new ?: pair->base));
}

static char *describe_failure(const Pair *pair)
{
    const Benchmark *new = pair->new, *base = pair->base;
    const Benchmark *failed = benchmark_has_failed(new) || !base ? new : base;

    if (failed->expected_status && benchmark_has_failed(failed)) {
        return g_strdup_printf(
            "The %s command ended with status %d, and not %d",
            failed == new ? "new" : "base", failed->status,
            failed->expected_status);
    }
    if (base && new->status == base->status && benchmark_has_failed(new)) {
        return g_strdup_printf("Both commands failed with status %d",
                               new->status);
    }
    if (benchmark_has_failed(failed) && (failed == new ||
                                         new->status != base->status)) {
        return g_strdup_printf("The %s command failed with status %d",
                               failed == new ? "new" : "base", failed->status);
    }
    if (base && new->status != base->status) {
        return g_strdup_printf("The status was %d, and is %d", base->status,
                               new->status);
    }
    if (new->runs_for_set_time || (base && base->runs_for_set_time)) {
        return g_strdup("The command runs for a set time");
    }
    return g_strdup(benchmark_counts_nothing(new) ? "Nothing was counted" :
                    "A command was not measured");
}

static bool has_failed(const Pair *pair)
{
    return pair->verdict == VERDICT_FAILED ||
           (pair->new && benchmark_has_failed(pair->new));
}

static char *describe_event(const Pair *pair, const EventChange *event)
{
    g_autofree char *change = text_of_share(event->new.mean - event->base.mean,
                                            event->base.mean);
    g_autofree char *noise = text_of_share(event->noise, event->base.mean);
    GString *text = g_string_new(NULL);

    add_marked(text, "", event->name, MAX_VALUE_WIDTH);
    g_string_append_printf(text, " changed by %s", change);
    if (event->threshold && (event->is_past || !has_failed(pair))) {
        g_string_append_printf(text, ", %s the threshold of %g%%",
                               event->is_past ? "past" : "within",
                               threshold_percent(event->threshold));
    }
    if (event->is_past && event->noise) {
        g_string_append_printf(
            text, ", %s the %s that the schedules alone could give",
            event->has_regressed ? "and clear of" : "but within", noise);
    }
    return g_string_free(g_string_append_c(text, '.'), false);
}

static void describe_pair(GPtrArray *sentences, const Pair *pair)
{
    if (has_failed(pair)) {
        g_autofree char *failure = describe_failure(pair);

        g_ptr_array_add(sentences, g_strconcat(
            failure, ", so the counts can't be judged.",
            pair->verdict == VERDICT_BOTH_FAILED ? " " IF_RIGHT : "", NULL));
    }
    FOR_EACH(EventChange, event, pair->events) {
        if (event->is_shown) {
            g_ptr_array_add(sentences, describe_event(pair, event));
        }
    }
}

static bool has_changed(const Pair *pair)
{
    FOR_EACH(EventChange, event, pair->events) {
        if (event->is_shown && event->base.mean != event->new.mean) {
            return true;
        }
    }
    return false;
}

static bool is_loosened(const Pair *pair)
{
    FOR_EACH(EventChange, event, pair->events) {
        if (event->is_loosened) {
            return true;
        }
    }
    return false;
}

/* Adds a colon and the first few names. */
static void add_names(GString *text, const GPtrArray *pairs)
{
    for (size_t i = 0; i < MIN(pairs->len, MAX_NAMED); i++) {
        const Pair *pair = pairs->pdata[i];

        add_marked(text, i ? ", " : ": ",
                   benchmark_title(pair->new ?: pair->base), MAX_VALUE_WIDTH);
    }
    g_string_append(text, pairs->len > MAX_NAMED ? " and others" : "");
}

static void describe_group(GPtrArray *sentences, const Comparison *comparison,
                           Verdict verdict, const char *outcome)
{
    g_autoptr(GPtrArray) pairs = g_ptr_array_new();
    GString *text;

    FOR_EACH(Pair, pair, comparison->pairs) {
        if (pair->verdict == verdict &&
            (verdict != VERDICT_NOT_JUDGED || has_changed(pair))) {
            g_ptr_array_add(pairs, pair);
        }
    }
    if (!pairs->len && (verdict != VERDICT_NOT_JUDGED || sentences->len)) {
        return;
    }
    text = g_string_new(NULL);
    g_string_printf(text, "%u of %u benchmarks %s", pairs->len,
                    comparison->pairs->len, outcome);
    if (verdict != VERDICT_WITHIN) {
        add_names(text, pairs);
    }
    g_string_append(text, verdict == VERDICT_BOTH_FAILED ? ". " IF_RIGHT :
                    verdict == VERDICT_MISSING && comparison->has_thresholds ?
                    ". --allow-missing accepts that." : ".");
    g_ptr_array_add(sentences, g_string_free(text, false));
}

static void describe_loosening(GPtrArray *sentences,
                               const Comparison *comparison)
{
    g_autoptr(GPtrArray) pairs = g_ptr_array_new();
    GString *text;

    FOR_EACH(Pair, pair, comparison->pairs) {
        if (is_loosened(pair)) {
            g_ptr_array_add(pairs, pair);
        }
    }
    if (pairs->len) {
        text = g_string_new("The new side loosens a threshold, so the base's "
                            "stricter one counts");
        add_names(text, pairs);
        g_ptr_array_add(sentences,
                        g_string_free(g_string_append_c(text, '.'), false));
    }
}

GPtrArray *wording_verdict(const Comparison *comparison)
{
    static const char *const outcomes[] = {
        [VERDICT_NOT_JUDGED] = "changed, with no threshold to judge by",
        [VERDICT_ADDED] = "ran only on the new side",
        [VERDICT_REMOVED] = "ran only on the base",
        [VERDICT_WITHIN] = "passed",
        [VERDICT_MISSING] = "ran only on the base, and are missing now",
        [VERDICT_BOTH_FAILED] = "failed alike on both sides",
        [VERDICT_REGRESSED] = "went past the threshold",
        [VERDICT_FAILED] = "failed, and can't be judged",
    };
    GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);

    if (comparison->pairs->len == 1) {
        describe_pair(sentences, (Pair *)comparison->pairs->data);
    }
    for (int verdict = G_N_ELEMENTS(outcomes);
         comparison->pairs->len > 1 && verdict--;) {
        describe_group(sentences, comparison, verdict, outcomes[verdict]);
    }
    describe_loosening(sentences, comparison);
    return sentences;
}

char *wording_judgement(const Pair *pair, const EventChange *event)
{
    if (has_failed(pair) && !(event && event->has_regressed)) {
        g_autofree char *failure = describe_failure(pair);

        return g_ascii_strdown(failure, -1);
    }
    if (!event || !event->threshold) {
        return g_strdup(event ? "" : pair->verdict == VERDICT_MISSING ?
                        "missing" : verdict_name(pair->verdict));
    }
    return g_strdup_printf("%s %g%%%s", event->is_past ? "past" : "within",
                           threshold_percent(event->threshold),
                           event->is_past && !event->has_regressed
                           ? ", but within the spread" : "");
}

static void add_clause(GString *text, const char *words, const char *name,
                       size_t width)
{
    g_autofree char *brief = name ? name_shorten(name, width) : NULL;

    if (name) {
        g_string_append(text, text->len ? ", " : "");
        add_marked(text, words, brief, width);
    }
}

static void add_number_of_calls(GString *text, int64_t calls)
{
    g_autofree char *number = text_of_total(calls < 0 ? -(uint64_t)calls
                                                      : calls);

    g_string_append_printf(text, " %s time%s %s", number,
                           calls == 1 || calls == -1 ? "" : "s",
                           calls > 0 ? "more" : "fewer");
}

/* Each name is shortened to @width columns. */
static char *describe_change(const Change *change, size_t width,
                             bool with_leaf_and_caller)
{
    const Position *position = &change->position;
    GString *text = g_string_new(NULL);

    if (position->source) {
        g_autofree char *line = g_strdup_printf(
            position->line ? "%s:%u" : "%s", basename(position->source),
            position->line);

        add_marked(text, position->line ? "at " : "in ", line, 2 * width);
    }
    add_clause(text, "in inlined ", position->inlined, width);
    add_clause(text, change->calls ? "calls " : "in its calls of ",
               change->callee, width);
    if (change->calls) {
        add_number_of_calls(text, change->calls);
    }
    if (with_leaf_and_caller) {
        add_clause(text, "most of all in ", change->leaf, width);
        add_clause(text, "called from ", change->caller, width);
    }
    return g_string_free(text, false);
}

char *wording_whereabouts(const Change *change, size_t width)
{
    for (size_t each = width; each >= NARROWEST_NAME; each = each * 7 / 8) {
        g_autofree char *text = describe_change(change, each, true);

        if (text_width(text) <= width) {
            return g_steal_pointer(&text);
        }
    }
    return describe_change(change, NARROWEST_NAME, false);
}

char *wording_omissions(const Pair *pair)
{
    const Blame *blame = &pair->blame;
    g_autofree char *moved = text_of_total(blame->moved);
    GString *text = g_string_new(NULL);
    size_t left_out = blame->left_out;

    FOR_EACH(Change, change, blame->changes) {
        left_out += !pair_shows_change(pair, change);
    }
    if (blame->moved) {
        g_string_append_printf(text, "Not shown as a change: %s that only "
                               "moved between functions.", moved);
    }
    if (left_out) {
        g_string_append_printf(text, "%sSmaller changes: %zu.",
                               text->len ? " " : "", left_out);
    }
    return g_string_free(text, !text->len);
}

/* Each caveat is printed once, with the benchmarks that it applies to. */
typedef struct Caveats {
    GPtrArray *sentences;
    GHashTable *pairs;      /* for each sentence, a GPtrArray */
    const Pair *pair;
} Caveats;

static void add_caveat(Caveats *caveats, GString *text)
{
    char *sentence = g_string_free(g_string_append_c(text, '.'), false);
    GPtrArray *pairs = g_hash_table_lookup(caveats->pairs, sentence);

    if (pairs) {
        g_free(sentence);
    } else {
        pairs = g_ptr_array_new();
        g_hash_table_insert(caveats->pairs, sentence, pairs);
        g_ptr_array_add(caveats->sentences, sentence);
    }
    g_ptr_array_add(pairs, (void *)caveats->pair);
}

static void add_value(GString *text, const char *before, const char *value)
{
    if (value && *value) {
        add_marked(text, before, value, MAX_VALUE_WIDTH);
    } else {
        g_string_append(g_string_append(text, before), "none");
    }
}

static void add_difference(Caveats *caveats, const char *start, const char *key,
                           const char *base, const char *new)
{
    GString *text;

    if (g_strcmp0(base, new)) {
        text = g_string_new(NULL);
        add_marked(text, start, key, MAX_VALUE_WIDTH);
        add_value(text, " was ", base);
        add_value(text, ", and is ", new);
        add_caveat(caveats, text);
    }
}

/*
 * Only what both sides have recorded can be compared: the keys that both
 * set-ups have, and the libraries if both profiles are full ones.
 */
static void add_differences(Caveats *caveats, const Benchmark *base,
                            const Benchmark *new)
{
    static const char setup[] = "The set-up differs: ";
    static const char library[] = "A library differs: ";
    g_autofree char *before = benchmark_command_line(base);
    g_autofree char *after = benchmark_command_line(new);

    add_difference(caveats, setup, "command", before, after);
    FOR_EACH(Setting, setting, base->setup) {
        add_difference(caveats, setup, setting->key, setting->value,
                       settings_find(new->setup, setting->key) ?:
                       setting->value);
    }
    if (benchmark_first_run(base)->is_coarse ||
        benchmark_first_run(new)->is_coarse) {
        return;
    }
    FOR_EACH(Setting, old, base->libraries) {
        add_difference(caveats, library, old->key, old->value,
                       settings_find(new->libraries, old->key));
    }
    FOR_EACH(Setting, added, new->libraries) {
        if (!settings_find(base->libraries, added->key)) {
            add_difference(caveats, library, added->key, NULL, added->value);
        }
    }
}

static void add_remarks(Caveats *caveats, const char *side,
                        const Benchmark *benchmark)
{
    GString *text;

    if (benchmark && *benchmark->why_unrepeatable) {
        text = g_string_new(NULL);
        g_string_printf(text, "The %s run is not repeatable", side);
        add_marked(text, ": ", benchmark->why_unrepeatable, MAX_VALUE_WIDTH);
        add_caveat(caveats, text);
    }
    for (size_t i = 0; benchmark && i < benchmark->notes->len; i++) {
        text = g_string_new(NULL);
        g_string_printf(text, "In the %s run", side);
        add_marked(text, ", ", benchmark->notes->pdata[i], MAX_VALUE_WIDTH);
        add_caveat(caveats, text);
    }
    for (size_t i = 0; benchmark && i < benchmark->unread->len; i++) {
        const Setting *file = &g_array_index(benchmark->unread, Setting, i);

        text = g_string_new(NULL);
        g_string_printf(text, "The %s run could not read all the debug data",
                        side);
        add_marked(text, " of ", file->key, MAX_VALUE_WIDTH);
        add_marked(text, ": ", file->value, MAX_VALUE_WIDTH);
        add_caveat(caveats, text);
    }
}

static bool blames_an_interpreter(const Pair *pair)
{
    if (!pair->blame.event || !pair->blame.changes->len ||
        !g_regex_match_simple("^(lib)?(python|node\\b)",
                              ((Change *)pair->blame.changes->data)->file,
                              G_REGEX_RAW, 0)) {
        return false;
    }
    FOR_EACH(Function, function, benchmark_first_run(pair->new)->functions) {
        if (script_function(function->name, &(Position) { 0 })) {
            return false;
        }
    }
    return true;
}

GPtrArray *wording_caveats(const Comparison *comparison)
{
    g_autoptr(GHashTable) pairs = g_hash_table_new_full(
        g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    Caveats caveats = { g_ptr_array_new_with_free_func(g_free), pairs };
    size_t whole_pairs = 0;

    FOR_EACH(Pair, pair, comparison->pairs) {
        caveats.pair = pair;
        add_remarks(&caveats, "base", pair->base);
        add_remarks(&caveats, "new", pair->new);
        if (pair->base && pair->new) {
            add_differences(&caveats, pair->base, pair->new);
            whole_pairs++;
        }
        if (blames_an_interpreter(pair)) {
            add_caveat(&caveats, g_string_new(
                "A script's own functions are named only with python3 -X perf, "
                "or node --perf-basic-prof --interpreted-frames-native-stack"));
        }
    }
    for (size_t i = 0; i < caveats.sentences->len; i++) {
        GString *text = g_string_new(caveats.sentences->pdata[i]);
        GPtrArray *which = g_hash_table_lookup(pairs, text->str);

        if (which->len < whole_pairs) {
            add_names(g_string_append(text, " That is for"), which);
            g_string_append_c(text, '.');
        }
        caveats.sentences->pdata[i] = g_string_free(text, false);
    }
    return caveats.sentences;
}
