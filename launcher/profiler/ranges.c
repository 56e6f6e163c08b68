/*
 * A map from ranges of addresses to values
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "profiler/ranges.h"

typedef struct Range {
    uint64_t start, end;
    void *value;
} Range;

/*
 * Overlapping ranges compare equal, so a lookup finds any overlap. The ranges
 * in the tree never overlap each other.
 */
static int compare_ranges(const void *a, const void *b, void *unused)
{
    const Range *first = a, *second = b;

    return (first->start >= second->end) - (first->end <= second->start);
}

Ranges *ranges_new(void)
{
    return g_tree_new_full(compare_ranges, NULL, g_free, NULL);
}

static void insert(Ranges *ranges, Range range)
{
    if (range.start < range.end) {
        Range *copy = g_memdup2(&range, sizeof(range));

        g_tree_insert(ranges, copy, copy);
    }
}

Ranges *ranges_copy(Ranges *ranges)
{
    Ranges *copy = ranges_new();

    for (GTreeNode *node = g_tree_node_first(ranges); node;
         node = g_tree_node_next(node)) {
        insert(copy, *(Range *)g_tree_node_key(node));
    }
    return copy;
}

void ranges_set(Ranges *ranges, uint64_t start, uint64_t end, void *value)
{
    Range range = { start, end, value }, *found;

    while (start < end && (found = g_tree_lookup(ranges, &range))) {
        Range old = *found;

        g_tree_remove(ranges, &old);
        insert(ranges, (Range) { old.start, start, old.value });
        insert(ranges, (Range) { end, old.end, old.value });
    }
    insert(ranges, range);
}

void *ranges_find(Ranges *ranges, uint64_t address)
{
    Range *found = g_tree_lookup(ranges, &(Range) { address, address + 1 });

    return found ? found->value : NULL;
}

GPtrArray *ranges_values(Ranges *ranges)
{
    GPtrArray *values = g_ptr_array_new();

    for (GTreeNode *node = g_tree_node_first(ranges); node;
         node = g_tree_node_next(node)) {
        const Range *range = g_tree_node_key(node);

        if (!g_ptr_array_find(values, range->value, NULL)) {
            g_ptr_array_add(values, range->value);
        }
    }
    return values;
}
