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
/* Those that may have counted anything. A node comes after its parent. */
static GPtrArray *blocks, *links, *nodes;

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
    blocks = g_ptr_array_new();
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
    key = (Node) { parent, routine, 0, parent ? parent->depth + 1 : 0 };
    if (routine != code_other_calls &&
        (g_hash_table_size(node_set) >= MAX_NODES ||
         key.depth >= MAX_CONTEXT_DEPTH)) {
        return find_node(parent, code_other_calls);
    }
    node = g_memdup2(&key, sizeof(key));
    g_hash_table_add(node_set, node);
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

void tally_list_block(Block *block)
{
    block->is_listed = true;
    g_ptr_array_add(blocks, block);
}

void tally_list_link(Link *link)
{
    link->is_listed = true;
    g_ptr_array_add(links, link);
}

void tally_list_node(Node *node)
{
    if (node->parent) {
        tally_use_node(node->parent);
    }
    g_ptr_array_add(nodes, node);
    node->index = nodes->len;
}

/* A block can be charged before a region's end, and refunded after it. */
Costs tally_settled(Costs costs)
{
    costs.of[JOURNAL_CYCLES] += costs.of[JOURNAL_INSNS];
    for (int i = 0; i < JOURNAL_EVENTS; i++) {
        costs.of[i] = MAX((int64_t)costs.of[i], 0);
    }
    return costs;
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
            costs_add(&inclusive[node->parent->index - 1], &inclusive[i]);
        }
    }
    for (size_t i = 0; i < nodes->len; i++) {
        const Node *node = nodes->pdata[i];
        Context context = {
            node->parent ? kept_as[node->parent->index - 1] : NO_INDEX,
            node->routine->index, tally_settled(node->costs)
        };

        kept_as[i] = NO_INDEX;
        if (costs_are_zero(&inclusive[i]) ||
            (node->parent && context.parent == NO_INDEX)) {
            continue;
        }
        if (inclusive[i].of[JOURNAL_INSNS] < total / SMALLEST_SHARE) {
            context.function = code_other_calls->index;
            context.costs = tally_settled(inclusive[i]);
        } else {
            kept_as[i] = contexts->len;
        }
        g_array_append_val(contexts, context);
    }
}

Tally tally_take(bool with_calls)
{
    Tally tally = {
        g_array_new(false, false, sizeof(BlockCount)),
        g_array_new(false, false, sizeof(LinkCount)),
        g_array_new(false, false, sizeof(Context)),
        tally_not_placed, tally_settled(tally_kernel), with_calls
    };

    for (size_t i = 0; i < blocks->len; i++) {
        Block *block = blocks->pdata[i];
        BlockCount count = { block, block->runs, block->exits, block->extra };

        if (block->runs || !costs_are_zero(&block->extra)) {
            g_array_append_val(tally.blocks, count);
            block->exits = NULL;
        }
    }
    for (size_t i = 0; with_calls && i < links->len; i++) {
        const Link *link = links->pdata[i];
        LinkCount count = { link, link->count, link->costs };

        if (link->count || !costs_are_zero(&link->costs)) {
            g_array_append_val(tally.links, count);
        }
    }
    if (with_calls) {
        add_nodes(tally.contexts);
    }
    for (int i = 0; i < JOURNAL_EVENTS; i++) {
        tally_has_excess |= (int64_t)tally_not_placed.of[i] < 0;
    }
    tally_zero();
    return tally;
}

void tally_zero(void)
{
    static const Costs zero;

    for (size_t i = 0; i < blocks->len; i++) {
        Block *block = blocks->pdata[i];

        block->is_listed = false;
        block->runs = 0;
        block->extra = zero;
        g_clear_pointer(&block->exits, g_free);
    }
    for (size_t i = 0; i < links->len; i++) {
        Link *link = links->pdata[i];

        link->is_listed = false;
        link->count = 0;
        link->costs = zero;
    }
    for (size_t i = 0; i < nodes->len; i++) {
        Node *node = nodes->pdata[i];

        node->index = 0;
        node->costs = zero;
    }
    blocks->len = links->len = nodes->len = 0;
    tally_not_placed = tally_kernel = zero;
}
