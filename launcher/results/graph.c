/*
 * A run's chains of calls, as the tree of a flame graph
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "results/graph.h"

static Total *weight_of(Call *call, bool is_base)
{
    return is_base ? &call->base_weight : &call->weight;
}

static Call *add_function(Stacks *stacks, Call *caller, const Measurement *run,
                          uint32_t index)
{
    const Function *function = &g_array_index(run->functions, Function, index);
    g_autofree char *file = g_strdup_printf(
        *function->file == '[' ? "%s" : "[%s]", function->file);

    return stacks_add(stacks, caller, g_str_equal(function->name, NO_SYMBOL)
                      ? file : function->name, CALL_USER);
}

static void add_contexts(Stacks *stacks, Call *root, const Measurement *run,
                         int event, bool is_base)
{
    const Context *contexts = (Context *)run->contexts->data;
    size_t count = run->contexts->len;
    g_autofree Call **calls = g_new(Call *, count);
    g_autofree Total *below = g_new0(Total, count);

    for (size_t i = 0; i < count; i++) {
        uint32_t parent = contexts[i].parent;

        calls[i] = add_function(stacks, parent == NO_INDEX ? root
                                                           : calls[parent],
                                run, contexts[i].function);
    }
    for (size_t i = count; i--;) {
        Total weight = below[i] + contexts[i].costs.of[event];

        *weight_of(calls[i], is_base) += weight;
        if (contexts[i].parent != NO_INDEX) {
            below[contexts[i].parent] += weight;
        }
    }
}

bool graph_add(Stacks *stacks, Call *root, const Measurement *run, bool is_base)
{
    Call *event = root->caller ?: root;
    g_autofree uint64_t *costs = measurement_self_costs(run, event->name);
    Total total = 0;

    if (!costs) {
        return false;
    }
    add_contexts(stacks, root, run, event_index(event->name), is_base);
    for (size_t i = 0; !run->contexts->len && i < run->functions->len; i++) {
        *weight_of(add_function(stacks, root, run, i), is_base) += costs[i];
        total += costs[i];
    }
    FOR_EACH(Context, context, run->contexts) {
        total += context->costs.of[event_index(event->name)];
    }
    for (Call *call = root; call; call = call->caller) {
        *weight_of(call, is_base) += total;
    }
    return true;
}
