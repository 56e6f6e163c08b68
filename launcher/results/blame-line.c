/*
 * Which line of a function has changed, though its lines are numbered anew
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "results/blame-line.h"
#include "results/counts.h"

/* The lines of one source file and inlined function */
typedef struct Group {
    LineCost *lines;
    size_t count;
    int64_t cost;
} Group;

static int by_position(const void *a, const void *b)
{
    return position_order(a, b);
}

static void merge_positions(GArray *lines)
{
    LineCost *kept = (LineCost *)lines->data;
    size_t count = 0;

    g_array_sort(lines, by_position);
    FOR_EACH(LineCost, line, lines) {
        if (count && !by_position(&kept[count - 1], line)) {
            kept[count - 1].cost += line->cost;
        } else {
            kept[count++] = *line;
        }
    }
    g_array_set_size(lines, count);
}

/* The two builds may have been made in different folders. */
static int group_order(const Position *a, const Position *b)
{
    return g_strcmp0(a->inlined, b->inlined) ?:
           strcmp(basename(a->source ?: ""), basename(b->source ?: ""));
}

static int by_group(const void *a, const void *b)
{
    return group_order(a, b) ?: by_position(a, b);
}

/* Moves @next past the group of @like. */
static Group take_group(GArray *lines, size_t *next, const Position *like)
{
    Group group = { 0 };

    for (; *next < lines->len; ++*next) {
        LineCost *line = &g_array_index(lines, LineCost, *next);
        int order = group_order(&line->position, like);

        if (order > 0) {
            break;
        } else if (!order) {
            group.lines = group.lines ?: line;
            group.cost += line->cost;
            group.count++;
        }
    }
    return group;
}

static Position find_line(Group from, Group to)
{
    g_autoptr(GHashTable) by_cost = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_line = g_hash_table_new(NULL, NULL);
    uint32_t shift = from.count ? to.lines->position.line -
                                  from.lines->position.line : 0;
    Position best = to.lines->position;
    int64_t most = INT64_MIN;

    for (LineCost *line = from.lines; line != from.lines + from.count; line++) {
        add_to_count(by_cost, (void *)line->cost, 1);
        g_hash_table_insert(by_line,
                            GUINT_TO_POINTER(line->position.line + shift),
                            (void *)line->cost);
    }
    for (LineCost *line = to.lines; line != to.lines + to.count; line++) {
        void *before = g_hash_table_lookup(
            by_line, GUINT_TO_POINTER(line->position.line));

        /* These have stayed as they were, in their places. */
        if (before == (void *)line->cost) {
            add_to_count(by_cost, before, -1);
            line->cost = 0;
        }
    }
    for (LineCost *line = to.lines; line != to.lines + to.count; line++) {
        void *cost = (void *)line->cost;
        int64_t growth = line->cost - (int64_t)g_hash_table_lookup(
            by_line, GUINT_TO_POINTER(line->position.line));

        if (g_hash_table_lookup(by_cost, cost)) {
            add_to_count(by_cost, cost, -1);
        } else if (cost && line->position.line && growth > most) {
            most = growth;
            best = line->position;
        }
    }
    return best;
}

Position blame_line(GArray *from, GArray *to, MovedFn *moved, void *opaque)
{
    Group best_from = { 0 }, best_to = { 0 };
    int64_t most = INT64_MIN;

    merge_positions(from);
    merge_positions(to);
    g_array_sort(from, by_group);
    g_array_sort(to, by_group);
    for (size_t i = 0, j = 0; j < to->len;) {
        const Position *like = &g_array_index(to, LineCost, j).position;
        Group before = take_group(from, &i, like);
        Group after = take_group(to, &j, like);
        int64_t growth = after.cost - before.cost -
                         (like->inlined ? moved(like->inlined, opaque) : 0);

        if (growth > most) {
            most = growth;
            best_from = before;
            best_to = after;
        }
    }
    return best_to.count ? find_line(best_from, best_to) : (Position) { 0 };
}
