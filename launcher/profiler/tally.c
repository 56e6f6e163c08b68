/*
 * What has been counted for blocks, calls and chains of calls
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "profiler/tally.h"

/* Past these, chains of calls end in [other calls]. */
#define MAX_NODES (1 << 20)
#define SMALLEST_SHARE 1000000

Costs tally_not_placed, tally_kernel;
bool tally_has_excess;

static GHashTable *link_set, *node_set;
static GPtrArray *links, *nodes;

static guint mix(const void *a, const void *b)
{
    return ((uintptr_t)a * 0x9e3779b97f4a7c15 + (uintptr_t)b) *
           0x9e3779b97f4a7c15 >> 32;
}

static guint hash_link(const void *key)
{
    const Link *link = key;

    return mix(link->site, link->callee);
}

static gboolean are_same_link(const void *a, const void *b)
{
    return !memcmp(a, b, offsetof(Link, last_parent));
}

static guint hash_node(const void *key)
{
    const Node *node = key;

    return mix(node->parent, node->routine);
}

static gboolean are_same_node(const void *a, const void *b)
{
    return !memcmp(a, b, offsetof(Node, index));
}

void tally_init(void)
{
    link_set = g_hash_table_new(hash_link, are_same_link);
    node_set = g_hash_table_new(hash_node, are_same_node);
    links = g_ptr_array_new();
    nodes = g_ptr_array_new();
}

Link *tally_link(Block *site, Routine *caller, Routine *callee)
{
    Link *link = site ? site->link : NULL, key;

    if (link && link->callee == callee && link->caller == caller) {
        return link;
    }
    key = (Link) { site, caller, callee };
    link = g_hash_table_lookup(link_set, &key);
    if (!link) {
        link = g_memdup2(&key, sizeof(key));
        g_hash_table_add(link_set, link);
        g_ptr_array_add(links, link);
    }
    if (site) {
        site->link = link;
    }
    return link;
}

/* Direct recursion stays in one node. */
static Node *find_node(Node *parent, Routine *routine)
{
    Node key, *node;

    if (parent && (parent->routine == routine ||
                   parent->routine == code_other_calls)) {
        return parent;
    }
    key.parent = parent;
    key.routine = routine;
    node = g_hash_table_lookup(node_set, &key);
    if (node) {
        return node;
    }
    key = (Node) {
        parent, routine, nodes->len, parent ? parent->depth + 1 : 0
    };
    if (routine != code_other_calls &&
        (nodes->len >= MAX_NODES || key.depth >= MAX_CONTEXT_DEPTH)) {
        return find_node(parent, code_other_calls);
    }
    node = g_memdup2(&key, sizeof(key));
    g_hash_table_add(node_set, node);
    g_ptr_array_add(nodes, node);
    return node;
}

Node *tally_node(Node *parent, Link *link)
{
    if (link->last_parent != parent || !link->last_child) {
        link->last_parent = parent;
        link->last_child = find_node(parent, link->callee);
    }
    return link->last_child;
}

/* A block can be charged before a region's end, and refunded after it. */
static Costs settled(Costs costs)
{
    costs.of[JOURNAL_CYCLES] += costs.of[JOURNAL_INSNS];
    for (int i = 0; i < JOURNAL_EVENTS; i++) {
        costs.of[i] = MAX((int64_t)costs.of[i], 0);
    }
    return costs;
}

static Position position_in(const Block *block, uint64_t offset)
{
    return block->binary ? binary_position(block->binary,
                                           block->address + offset)
                         : (Position) { 0 };
}

static void add_line(GArray *lines, Line *line)
{
    line->costs = settled(line->costs);
    if (!costs_are_zero(&line->costs)) {
        g_array_append_val(lines, *line);
    }
    line->costs = (Costs) { { 0 } };
}

/* The journal gives other events to a block, which has them at its end. */
static void add_block(GArray *lines, const Block *block)
{
    Line line = { block->routine->index, position_in(block, 0) };
    uint64_t runs = block->runs, offset = 0;

    for (int i = 0; i < block->insns; offset += block->lengths[i++]) {
        Position here = position_in(block, offset);

        if (here.source != line.position.source ||
            here.line != line.position.line ||
            here.inlined != line.position.inlined) {
            add_line(lines, &line);
            line.position = here;
        }
        runs -= block->exits ? block->exits[i] : 0;
        line.costs.of[JOURNAL_INSNS] += runs;
    }
    line.costs.of[JOURNAL_BRANCHES] += block->has_branch ? runs : 0;
    costs_add(&line.costs, &block->extra);
    add_line(lines, &line);
}

static void add_link(GArray *arcs, const Link *link)
{
    const Block *site = link->site;
    Arc arc = {
        link->caller ? link->caller->index : NO_INDEX, link->callee->index,
        .count = link->count, .costs = settled(link->costs)
    };

    if (site && site->insns) {
        arc.position = position_in(site, site->end - site->place -
                                         site->lengths[site->insns - 1]);
    }
    g_array_append_val(arcs, arc);
}

static void add_nodes(GArray *contexts)
{
    g_autofree Costs *inclusive = g_new0(Costs, nodes->len);
    g_autofree uint32_t *kept_as = g_new(uint32_t, nodes->len);
    uint64_t total = 0;

    for (size_t i = nodes->len; i--;) {
        const Node *node = nodes->pdata[i];

        total += node->costs.of[JOURNAL_INSNS];
        costs_add(&inclusive[i], &node->costs);
        if (node->parent) {
            costs_add(&inclusive[node->parent->index], &inclusive[i]);
        }
    }
    for (size_t i = 0; i < nodes->len; i++) {
        const Node *node = nodes->pdata[i];
        Context context = {
            node->parent ? kept_as[node->parent->index] : NO_INDEX,
            node->routine->index, settled(node->costs)
        };

        kept_as[i] = NO_INDEX;
        if (costs_are_zero(&inclusive[i]) ||
            (node->parent && context.parent == NO_INDEX)) {
            continue;
        }
        if (inclusive[i].of[JOURNAL_INSNS] < total / SMALLEST_SHARE) {
            context.function = code_other_calls->index;
            context.costs = settled(inclusive[i]);
        } else {
            kept_as[i] = contexts->len;
        }
        g_array_append_val(contexts, context);
    }
}

static void add_not_placed(Tally *tally, bool with_calls)
{
    uint32_t index = code_not_placed->index;
    Costs costs = settled(tally_not_placed);
    Arc arc = { NO_INDEX, index, .costs = costs };
    Context context = { NO_INDEX, index, costs };

    for (int i = 0; i < JOURNAL_EVENTS; i++) {
        tally_has_excess |= (int64_t)tally_not_placed.of[i] < 0;
    }
    add_line(tally->lines, &(Line) { index, .costs = tally_not_placed });
    if (with_calls && !costs_are_zero(&costs)) {
        g_array_append_val(tally->arcs, arc);
        g_array_append_val(tally->contexts, context);
    }
}

Tally tally_take(bool with_calls)
{
    Tally *tally = &(Tally) {
        g_array_new(false, false, sizeof(Line)),
        g_array_new(false, false, sizeof(Arc)),
        g_array_new(false, false, sizeof(Context)), settled(tally_kernel)
    };

    for (size_t i = 0; i < code_blocks->len; i++) {
        const Block *block = code_blocks->pdata[i];

        if (block->runs || !costs_are_zero(&block->extra)) {
            add_block(tally->lines, block);
        }
    }
    for (size_t i = 0; with_calls && i < links->len; i++) {
        const Link *link = links->pdata[i];

        if (link->count || !costs_are_zero(&link->costs)) {
            add_link(tally->arcs, link);
        }
    }
    if (with_calls) {
        add_nodes(tally->contexts);
    }
    add_not_placed(tally, with_calls);
    tally_zero();
    return *tally;
}

void tally_zero(void)
{
    static const Costs zero;

    for (size_t i = 0; i < code_blocks->len; i++) {
        Block *block = code_blocks->pdata[i];

        block->runs = 0;
        block->extra = zero;
        g_clear_pointer(&block->exits, g_free);
    }
    for (size_t i = 0; i < links->len; i++) {
        Link *link = links->pdata[i];

        link->count = 0;
        link->costs = zero;
    }
    for (size_t i = 0; i < nodes->len; i++) {
        ((Node *)nodes->pdata[i])->costs = zero;
    }
    tally_not_placed = tally_kernel = zero;
}
