/*
 * A run's chains of calls, as the tree of a flame graph
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "results/graph.h"
#include "results/profile.h"

typedef struct Placed {
    Call *call;
    uint32_t parent;
    Total weight;
} Placed;

static void place_call(GArray *all, Stacks *stacks, Call *root, uint32_t parent,
                       const Function *function, uint64_t cost)
{
    g_autofree char *file = g_strdup_printf(
        *function->file == '[' ? "%s" : "[%s]", function->file);
    Placed placed = { NULL, parent, cost };

    placed.call = stacks_add(
        stacks, parent == NO_INDEX ? root : g_array_index(all, Placed,
                                                          parent).call,
        g_str_equal(function->name, NO_SYMBOL) ? file : function->name,
        g_str_equal(function->file, KERNEL_FILE) ? CALL_KERNEL : CALL_USER);
    g_array_append_val(all, placed);
}

static void add_weight(Call *call, Total weight, bool is_base)
{
    *(is_base ? &call->base_weight : &call->weight) += weight;
}

bool graph_add(Stacks *stacks, Call *root, const Measurement *run, bool is_base)
{
    const char *event = (root->caller ?: root)->name;
    const Function *functions = (Function *)run->functions->data;
    g_autofree uint64_t *costs = profile_self_costs(run, event);
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(Placed));
    int index = event_index(event);
    Total total = 0;

    if (!costs) {
        return false;
    }
    FOR_EACH_CONTEXT(context, run) {
        place_call(all, stacks, root, context->parent,
                   &functions[context->function], context->costs.of[index]);
    }
    for (size_t i = 0; !profile_has(run, CONTEXTS) && i < run->functions->len;
         i++) {
        place_call(all, stacks, root, NO_INDEX, &functions[i], costs[i]);
    }
    for (size_t i = all->len; i--;) {
        Placed *placed = &g_array_index(all, Placed, i);

        add_weight(placed->call, placed->weight, is_base);
        *(placed->parent == NO_INDEX ? &total :
          &g_array_index(all, Placed, placed->parent).weight) += placed->weight;
    }
    for (Call *call = root; call; call = call->caller) {
        add_weight(call, total, is_base);
    }
    return true;
}
