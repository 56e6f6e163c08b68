/*
 * The running counts of blocks, calls and chains of calls
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "profiler/tally.h"
#include "results/hashing.h"

/*
 * Once there are this many nodes, new chains of calls end in [other calls]. A
 * program's start-up can use them all, so it leaves as many again for the
 * benchmarks that follow a request to zero or dump.
 */
#define MAX_NODES (1 << 20)
/* So does a chain with less than one in this many of each main event. */
#define SMALLEST_SHARE 1000000

static const UserCosts no_costs;

static guint hash_link(const void *key)
{
    const Link *link = key;
    const void *pair[] = { link->site, link->callee };

    return pointer_pair_hash(pair);
}

static gboolean are_same_link(const void *a, const void *b)
{
    return !memcmp(a, b, offsetof(Link, last_parent));
}

Tally *tally_new(Routine *other_calls)
{
    Tally *tally = g_new0(Tally, 1);

    tally->link_set = g_hash_table_new(hash_link, are_same_link);
    tally->node_set = pointer_pair_table_new(NULL);
    tally->blocks = g_ptr_array_new();
    tally->links = g_ptr_array_new();
    tally->nodes = g_ptr_array_new();
    tally->group_set = pointer_pair_table_new(NULL);
    tally->side_set = pointer_pair_table_new(NULL);
    tally->sides = g_ptr_array_new_with_free_func(g_free);
    tally->groups = g_ptr_array_new();
    tally->other_calls = other_calls;
    tally->max_nodes = MAX_NODES;
    return tally;
}

Link *tally_trap_link(Tally *tally, Block *site, size_t unretired,
                      Routine *caller, Routine *callee)
{
    Link key = { site, caller, callee, unretired };
    Link *link = g_hash_table_lookup(tally->link_set, &key);

    if (!link) {
        link = g_memdup2(&key, sizeof(key));
        g_hash_table_add(tally->link_set, link);
    }
    return link;
}

Link *tally_link(Tally *tally, Block *site, Routine *caller, Routine *callee)
{
    Link *link = site ? site->link : NULL;

    if (link && link->callee == callee && link->caller == caller) {
        return link;
    }
    link = tally_trap_link(tally, site, 0, caller, callee);
    if (site) {
        site->link = link;
    }
    return link;
}

ThreadGroup *tally_group(Tally *tally, const char *program, const char *name)
{
    ThreadGroup key = { program, name };
    ThreadGroup *group = g_hash_table_lookup(tally->group_set, &key);

    if (!group) {
        group = g_memdup2(&key, sizeof(key));
        g_hash_table_add(tally->group_set, group);
    }
    return group;
}

Costs *tally_group_costs(Tally *tally, ThreadGroup *group)
{
    if (!group->is_listed) {
        group->is_listed = true;
        g_ptr_array_add(tally->groups, group);
    }
    return &group->costs;
}

Costs *tally_side_costs(Tally *tally, const Block *block,
                        const Routine *routine)
{
    const void *key[] = { block, routine };
    SideCount *side = g_hash_table_lookup(tally->side_set, key);

    if (!side) {
        side = g_memdup2(&(SideCount) { block, routine }, sizeof(*side));
        g_hash_table_add(tally->side_set, side);
        g_ptr_array_add(tally->sides, side);
    }
    return &side->costs;
}

/* Direct recursion stays in one node. */
static Node *find_node(Tally *tally, Node *parent, Routine *routine)
{
    Node key, *node;

    if (parent && (parent->routine == routine ||
                   parent->routine == tally->other_calls)) {
        return parent;
    }
    key.parent = parent;
    key.routine = routine;
    node = g_hash_table_lookup(tally->node_set, &key);
    if (node) {
        return node;
    }
    key = (Node) { parent, routine, 0, parent ? parent->depth + 1 : 0 };
    if (routine != tally->other_calls &&
        (g_hash_table_size(tally->node_set) >= tally->max_nodes ||
         key.depth >= MAX_CONTEXT_DEPTH)) {
        return find_node(tally, parent, tally->other_calls);
    }
    node = g_memdup2(&key, sizeof(key));
    g_hash_table_add(tally->node_set, node);
    return node;
}

Node *tally_node(Tally *tally, Node *parent, Link *link)
{
    if (link->last_parent != parent || !link->last_child) {
        link->last_parent = parent;
        link->last_child = find_node(tally, parent, link->callee);
    }
    return link->last_child;
}

void tally_list_node(Tally *tally, Node *node)
{
    if (node->parent) {
        tally_use_node(tally, node->parent);
    }
    g_ptr_array_add(tally->nodes, node);
    node->index = tally->nodes->len;
}

/*
 * A cost can be negative if a block was charged outside a region, and refunded
 * inside it.
 */
Costs costs_finalize(Costs costs)
{
    costs.of[JOURNAL_CYCLES] += costs.of[JOURNAL_INSNS];
    for (int i = 0; i < JOURNAL_EVENTS; i++) {
        costs.of[i] = MAX((int64_t)costs.of[i], 0);
    }
    return costs;
}

static bool is_slight(const Costs *part, const Costs *total)
{
    static const int main_events[] = {
        JOURNAL_INSNS, EVENT_ALLOCATIONS, EVENT_ALLOCATED_BYTES,
        EVENT_PEAK_HEAP_BYTES, EVENT_KERNEL + JOURNAL_INSNS,
    };

    for (size_t i = 0; i < G_N_ELEMENTS(main_events); i++) {
        uint64_t cost = part->of[main_events[i]];

        if (cost && cost >= total->of[main_events[i]] / SMALLEST_SHARE) {
            return false;
        }
    }
    return total->of[JOURNAL_INSNS] >= SMALLEST_SHARE;
}

static void list_contexts(const Tally *tally, GArray *contexts)
{
    g_autofree Costs *inclusive = g_new0(Costs, tally->nodes->len);
    g_autofree uint32_t *kept_as = g_new(uint32_t, tally->nodes->len);
    Costs total = { { 0 } };

    for (size_t i = tally->nodes->len; i--;) {
        const Node *node = tally->nodes->pdata[i];

        costs_add(&total, &node->costs);
        costs_add(&inclusive[i], &node->costs);
        if (node->parent) {
            costs_add(&inclusive[node->parent->index - 1], &inclusive[i]);
        }
    }
    for (size_t i = 0; i < tally->nodes->len; i++) {
        const Node *node = tally->nodes->pdata[i];
        Context context = {
            node->parent ? kept_as[node->parent->index - 1] : NO_INDEX,
            node->routine->index, costs_finalize(node->costs)
        };

        kept_as[i] = NO_INDEX;
        if (costs_are_zero(&inclusive[i]) ||
            (node->parent && context.parent == NO_INDEX)) {
            continue;
        }
        if (is_slight(&inclusive[i], &total)) {
            context.function = tally->other_calls->index;
            context.costs = costs_finalize(inclusive[i]);
        } else {
            kept_as[i] = contexts->len;
        }
        g_array_append_val(contexts, context);
    }
}

Snapshot tally_take_snapshot(Tally *tally, bool with_calls)
{
    Snapshot snapshot = {
        g_array_new(false, false, sizeof(BlockCount)),
        g_array_new(false, false, sizeof(LinkCount)),
        g_array_new(false, false, sizeof(Context)),
        g_array_new(false, false, sizeof(SideCount)),
        g_array_new(false, false, sizeof(ThreadGroup)),
        tally->not_placed, with_calls
    };

    for (size_t i = 0; i < tally->blocks->len; i++) {
        Block *block = tally->blocks->pdata[i];
        BlockCount count = { block, block->runs, block->exits, block->extra };

        if (block->runs || memcmp(&block->extra, &no_costs, sizeof(no_costs))) {
            g_array_append_val(snapshot.blocks, count);
            block->exits = NULL;
        }
    }
    for (size_t i = 0; with_calls && i < tally->links->len; i++) {
        const Link *link = tally->links->pdata[i];
        LinkCount count = { link, link->count, link->costs };

        if (link->count || !costs_are_zero(&link->costs)) {
            g_array_append_val(snapshot.links, count);
        }
    }
    for (size_t i = 0; i < tally->sides->len; i++) {
        g_array_append_vals(snapshot.sides, tally->sides->pdata[i], 1);
    }
    for (size_t i = 0; i < tally->groups->len; i++) {
        g_array_append_vals(snapshot.groups, tally->groups->pdata[i], 1);
    }
    if (with_calls) {
        list_contexts(tally, snapshot.contexts);
    }
    for (int i = 0; i < JOURNAL_EVENTS; i++) {
        tally->has_excess |= (int64_t)tally->not_placed.of[i] < 0;
    }
    tally_zero(tally);
    return snapshot;
}

void tally_zero(Tally *tally)
{
    static const Costs zero;

    for (size_t i = 0; i < tally->blocks->len; i++) {
        Block *block = tally->blocks->pdata[i];

        block->is_listed = false;
        block->plain_in = NULL;
        block->runs = 0;
        block->extra = no_costs;
        g_clear_pointer(&block->exits, g_free);
    }
    for (size_t i = 0; i < tally->links->len; i++) {
        Link *link = tally->links->pdata[i];

        link->is_listed = false;
        link->count = 0;
        link->costs = zero;
    }
    for (size_t i = 0; i < tally->nodes->len; i++) {
        Node *node = tally->nodes->pdata[i];

        node->index = 0;
        node->costs = zero;
    }
    for (size_t i = 0; i < tally->groups->len; i++) {
        ThreadGroup *group = tally->groups->pdata[i];

        group->is_listed = false;
        group->costs = zero;
    }
    g_hash_table_remove_all(tally->side_set);
    g_ptr_array_set_size(tally->sides, 0);
    tally->blocks->len = tally->links->len = tally->nodes->len = 0;
    tally->groups->len = 0;
    tally->not_placed = zero;
    tally->max_nodes = 2 * MAX_NODES;
}

static void append_all(GArray *array, const GArray *more)
{
    g_array_append_vals(array, more->data, more->len);
}

void tally_snapshot_append(Snapshot *snapshot, Snapshot *more)
{
    FOR_EACH(Context, context, more->contexts) {
        if (context->parent != NO_INDEX) {
            context->parent += snapshot->contexts->len;
        }
    }
    append_all(snapshot->blocks, more->blocks);
    append_all(snapshot->links, more->links);
    append_all(snapshot->contexts, more->contexts);
    append_all(snapshot->sides, more->sides);
    append_all(snapshot->groups, more->groups);
    costs_add(&snapshot->not_placed, &more->not_placed);
    g_array_set_size(more->blocks, 0);
    tally_snapshot_free(more);
}

void tally_snapshot_free(Snapshot *snapshot)
{
    FOR_EACH(BlockCount, count, snapshot->blocks) {
        g_free(count->exits);
    }
    g_array_unref(snapshot->blocks);
    g_array_unref(snapshot->links);
    g_array_unref(snapshot->contexts);
    g_array_unref(snapshot->sides);
    g_array_unref(snapshot->groups);
}
