/*
 * Find the line of a function that has changed, despite renumbered lines
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <math.h>

#include "results/blame.h"

/* Pairing takes time and memory in the product of the two sides' lines. */
#define MAX_PAIRED_LINES 1500
/*
 * Breaks ties between pairings in favour of lines that have kept their place in
 * the function, and then in the file.
 */
#define COST_OF_DISTANCE 0.001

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

/* Returns the group that @like belongs to, and moves *@next past it. */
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

static int costliest_first(const void *a, const void *b)
{
    return ORDER(((const LineCost *)b)->cost, ((const LineCost *)a)->cost) ?:
           by_position(a, b);
}

static void keep_costliest(Group *group)
{
    if (group->count > MAX_PAIRED_LINES) {
        qsort(group->lines, group->count, sizeof(LineCost), costliest_first);
        group->count = MAX_PAIRED_LINES;
        qsort(group->lines, group->count, sizeof(LineCost), by_position);
    }
}

/* The penalty for pairing line @i of @from with line @j of @to */
static double mismatch(Group from, size_t i, Group to, size_t j)
{
    double shift = (double)to.lines[j].position.line -
                   from.lines[i].position.line;
    double at_start = (double)to.lines->position.line -
                      from.lines->position.line;
    double at_end = (double)to.lines[to.count - 1].position.line -
                    from.lines[from.count - 1].position.line;
    double distance = MIN(fabs(shift - at_start), fabs(shift - at_end)) +
                      MIN(fabs(shift), 100) / 20;

    return fabs((double)to.lines[j].cost - from.lines[i].cost) +
           COST_OF_DISTANCE * MIN(distance, 20) *
           ((double)to.lines[j].cost + from.lines[i].cost);
}

/*
 * An edit renumbers the lines after it. So align the two sides as an edit
 * distance does, such that the least cost appears or disappears. Then return
 * the line that has grown most.
 */
static Position find_line(Group from, Group to)
{
    size_t width = to.count + 1;
    g_autofree double *least = g_new0(double, (from.count + 1) * width);
    Position best = to.lines->position;
    double most = -INFINITY;

#define LEAST(i, j) least[(i) * width + (j)]
#define IF_GONE(i, j) \
    ((i) ? LEAST(i - 1, j) + from.lines[i - 1].cost : INFINITY)
#define IF_NEW(i, j) ((j) ? LEAST(i, j - 1) + to.lines[j - 1].cost : INFINITY)
#define IF_PAIRED(i, j) ((i) && (j) ? \
    LEAST(i - 1, j - 1) + mismatch(from, i - 1, to, j - 1) : INFINITY)

    for (size_t i = 0; i <= from.count; i++) {
        for (size_t j = !i; j <= to.count; j++) {
            LEAST(i, j) = fmin(IF_PAIRED(i, j), fmin(IF_GONE(i, j),
                                                     IF_NEW(i, j)));
        }
    }
    for (size_t i = from.count, j = to.count; j;) {
        bool is_paired = i && IF_PAIRED(i, j) <= fmin(IF_GONE(i, j),
                                                      IF_NEW(i, j));
        double growth;

        if (!is_paired && IF_GONE(i, j) < IF_NEW(i, j)) {
            i--;
            continue;
        }
        growth = (double)to.lines[--j].cost -
                 (is_paired ? from.lines[--i].cost : 0);
        if (to.lines[j].position.line && growth >= most) {
            most = growth;
            best = to.lines[j].position;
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
    keep_costliest(&best_from);
    keep_costliest(&best_to);
    return best_to.count ? find_line(best_from, best_to) : (Position) { 0 };
}
