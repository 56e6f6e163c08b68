/*
 * A comparison as JSON, and as a page that is made from that
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "results/excerpts.h"
#include "results/formats.h"
#include "results/graph.h"
#include "results/json.h"
#include "results/page.h"
#include "results/text.h"
#include "results/wording.h"

/* The most source excerpts that the page has for one benchmark */
#define MAX_EXCERPTS 5
#define WHEREABOUTS_WIDTH 130

static void set_plain(JsonObject *object, const char *key, char *marked)
{
    g_autoptr(GString) text = g_string_new(NULL);

    text_add_plain(text, marked);
    json_object_set_string_member(object, key, text->str);
    g_free(marked);
}

static void add_sentences(JsonArray *list, GPtrArray *sentences)
{
    for (size_t i = 0; i < sentences->len; i++) {
        g_autoptr(GString) text = g_string_new(NULL);

        text_add_plain(text, sentences->pdata[i]);
        json_array_add_string_element(list, text->str);
    }
    g_ptr_array_unref(sentences);
}

static void set_scaled(JsonObject *row, const char *key, int64_t scaled,
                       int scale)
{
    if (scaled % scale) {
        json_object_set_double_member(row, key, (double)scaled / scale);
    } else {
        json_object_set_int_member(row, key, scaled / scale);
    }
}

static void add_event(JsonObject *row, const Pair *pair,
                      const EventChange *event)
{
    unsigned scale = event->base.scale;

    json_object_set_string_member(row, "name", event->name);
    set_scaled(row, "base", event->base.mean, scale);
    set_scaled(row, "new", event->new.mean, scale);
    set_scaled(row, "change", event->new.mean - event->base.mean, scale);
    set_scaled(row, "noise", event->noise, scale);
    if (event->threshold) {
        json_object_set_double_member(row, "threshold",
                                      threshold_percent(event->threshold));
    }
    json_object_set_boolean_member(row, "loosened", event->is_loosened);
    json_object_set_boolean_member(row, "regressed", event->has_regressed);
    set_plain(row, "judgement", wording_judgement(pair, event));
}

/* json-glib writes a NULL string as null. */
static void add_change(JsonObject *row, const Change *change)
{
    json_object_set_string_member(row, "name", change->name);
    json_object_set_string_member(row, "file", change->file);
    json_object_set_int_member(row, "base", change->base);
    json_object_set_int_member(row, "new", change->new);
    json_object_set_int_member(row, "change", change->change);
    json_object_set_string_member(row, "source", change->position.source);
    json_object_set_int_member(row, "line", change->position.line);
    json_object_set_string_member(row, "inlined", change->position.inlined);
    json_object_set_string_member(row, "caller", change->caller);
    json_object_set_string_member(row, "callee", change->callee);
    json_object_set_int_member(row, "calls", change->calls);
    json_object_set_string_member(row, "leaf", change->leaf);
}

static void add_graph(JsonObject *object, const Pair *pair)
{
    g_autoptr(Stacks) stacks = stacks_new();
    Call *root = stacks_add(stacks, NULL, pair->blame.event, CALL_EVENT);

    graph_add(stacks, root, benchmark_first_run(pair->base), true);
    graph_add(stacks, root, benchmark_first_run(pair->new), false);
    page_add_graph(object, root);
}

static bool is_worth_an_excerpt(const Pair *pair, const Change *change)
{
    const Change *first = (Change *)pair->blame.changes->data;

    if (change - first >= MAX_EXCERPTS) {
        return false;
    }
    for (const Change *earlier = first; earlier != change; earlier++) {
        if (earlier->name == change->name &&
            !position_order(&earlier->position, &change->position)) {
            return false;
        }
    }
    return pair_shows_change(pair, change);
}

/*
 * @excerpts is NULL for plain JSON, which lacks the keys that the page needs.
 */
static void add_pair(JsonObject *object, const Pair *pair, Excerpts *excerpts)
{
    JsonArray *events, *functions;

    json_object_set_string_member(object, "name", pair->name);
    set_plain(object, "title", wording_name(pair));
    json_object_set_string_member(object, "verdict",
                                  verdict_name(pair->verdict));
    if (pair->base) {
        json_object_set_int_member(object, "base_status", pair->base->status);
    }
    if (pair->new) {
        json_object_set_int_member(object, "new_status", pair->new->status);
    }
    events = json_add_list(object, "events");
    FOR_EACH(EventChange, event, pair->events) {
        add_event(json_append_object(events), pair, event);
    }
    functions = json_add_list(object, "functions");
    if (!pair->blame.event) {
        return;
    }
    FOR_EACH(Change, change, pair->blame.changes) {
        JsonObject *row = json_append_object(functions);

        add_change(row, change);
        if (excerpts) {
            set_plain(row, "where",
                      wording_whereabouts(change, WHEREABOUTS_WIDTH));
        }
        if (excerpts && is_worth_an_excerpt(pair, change)) {
            excerpts_add(excerpts, row, pair, change);
        }
    }
    json_object_set_string_member(object, "functions_event", pair->blame.event);
    json_object_set_int_member(object, "functions_left_out",
                               pair->blame.left_out);
    json_object_set_int_member(object, "moved", pair->blame.moved);
    if (excerpts) {
        add_graph(object, pair);
    }
}

static JsonObject *comparison_to_object(const Comparison *comparison,
                                        Excerpts *excerpts)
{
    const Pair *first = (Pair *)comparison->pairs->data;
    JsonObject *top = json_object_new();
    JsonArray *benchmarks;

    /* comparison_make() has checked that some pair has both sides. */
    while (!first->base || !first->new) {
        first++;
    }
    json_object_set_string_member(top, "format", "perfvm-compare");
    json_object_set_int_member(top, "version", 1);
    json_object_set_string_member(top, "verdict",
                                  verdict_name(comparison->verdict));
    json_object_set_boolean_member(top, "fails", comparison_fails(comparison));
    json_object_set_string_member(top, "base_commit", first->base->commit);
    json_object_set_string_member(top, "new_commit", first->new->commit);
    add_sentences(json_add_list(top, "summary"), wording_verdict(comparison));
    add_sentences(json_add_list(top, "caveats"), wording_caveats(comparison));
    benchmarks = json_add_list(top, "benchmarks");
    FOR_EACH(Pair, pair, comparison->pairs) {
        add_pair(json_append_object(benchmarks), pair, excerpts);
    }
    return top;
}

char *comparison_as_json(const Comparison *comparison)
{
    return json_format_object(comparison_to_object(comparison, NULL), true);
}

char *comparison_as_html(const Comparison *comparison, GError **error)
{
    Excerpts excerpts = excerpts_start();

    return page_make(comparison_to_object(comparison, &excerpts), error);
}
