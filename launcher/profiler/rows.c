/*
 * Attribute a snapshot's counts to source lines, once the run is over
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "profiler/rows.h"

/* Sets *@is_own if the instruction at @offset in @block is the user's code. */
static Position position_in(const Code *code, const Block *block,
                            uint64_t offset, bool *is_own)
{
    if (!block->file) {
        const Description *description = code_describe_routine(code,
                                                               block->routine);

        *is_own |= description->function.is_own;
        return description->position;
    }
    return binary_position(block->file->binary, block->address + offset,
                           is_own);
}

static void add_line(GArray *lines, Line *line)
{
    line->costs = costs_finalize(line->costs);
    if (!costs_are_zero(&line->costs)) {
        g_array_append_val(lines, *line);
    }
    line->costs = (Costs) { { 0 } };
}

/*
 * Instructions are counted at their own lines. The journal has the other events
 * only for the block as a whole, so they go to its last line.
 */
static void add_block(const Code *code, Rows *rows, const BlockCount *count)
{
    const Block *block = count->block;
    Trait trait = { block->routine->index };
    Line line = { trait.routine, position_in(code, block, 0, &trait.is_own) };
    uint64_t runs = count->runs, offset = 0;

    for (int i = 0; i < block->insns; offset += block->lengths[i++]) {
        Position here = position_in(code, block, offset, &trait.is_own);

        if (here.source != line.position.source ||
            here.line != line.position.line ||
            here.inlined != line.position.inlined) {
            add_line(rows->lines, &line);
            line.position = here;
        }
        runs -= count->exits ? count->exits[i] : 0;
        line.costs.of[JOURNAL_INSNS] += runs;
        if (block->file) {
            trait.shape += runs * binary_opcode(block->file->binary,
                                                block->offset + offset,
                                                block->lengths[i]);
        }
    }
    line.costs.of[JOURNAL_BRANCHES] += block->has_branch ? runs : 0;
    for (int i = 0; i < JOURNAL_EVENTS; i++) {
        line.costs.of[i] += count->extra.of[i];
    }
    add_line(rows->lines, &line);
    trait.is_own &= !block->file || block->file->is_own;
    g_array_append_val(rows->traits, trait);
}

Position rows_position_at_end(const Code *code, const Block *block,
                              size_t unretired)
{
    uint64_t offset = 0;

    if (!block || !block->insns) {
        return (Position) { 0 };
    }
    for (size_t i = 0; i + 1 + unretired < block->insns; i++) {
        offset += block->lengths[i];
    }
    return position_in(code, block, offset, &(bool) { false });
}

static void add_link(const Code *code, GArray *arcs, const LinkCount *count)
{
    const Link *link = count->link;
    Arc arc = {
        link->caller ? link->caller->index : NO_INDEX, link->callee->index,
        rows_position_at_end(code, link->site, link->unretired), count->count,
        costs_finalize(count->costs)
    };

    g_array_append_val(arcs, arc);
}

static void add_not_placed(const Code *code, Rows *rows,
                           const Snapshot *snapshot)
{
    uint32_t index = code->not_placed->index;
    Costs costs = costs_finalize(snapshot->not_placed);
    Arc arc = { NO_INDEX, index, .costs = costs };
    Context context = { NO_INDEX, index, costs };

    add_line(rows->lines, &(Line) { index, .costs = snapshot->not_placed });
    if (snapshot->has_calls && !costs_are_zero(&costs)) {
        g_array_append_val(rows->arcs, arc);
        g_array_append_val(rows->contexts, context);
    }
}

Rows rows_make(const Code *code, const Snapshot *snapshot)
{
    Rows rows = {
        g_array_new(false, false, sizeof(Line)),
        g_array_new(false, false, sizeof(Arc)), g_array_ref(snapshot->contexts),
        g_array_new(false, false, sizeof(Trait))
    };

    FOR_EACH(BlockCount, count, snapshot->blocks) {
        add_block(code, &rows, count);
    }
    FOR_EACH(LinkCount, count, snapshot->links) {
        add_link(code, rows.arcs, count);
    }
    FOR_EACH(SideCount, side, snapshot->sides) {
        add_line(rows.lines, &(Line) {
            side->routine->index, rows_position_at_end(code, side->block, 0),
            side->costs
        });
    }
    add_not_placed(code, &rows, snapshot);
    return rows;
}
