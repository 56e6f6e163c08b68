/*
 * The lines, calls and chains of calls of one run
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <inttypes.h>
#include <stdio.h>

#include "results/profile.h"

const char *const profile_keys[TABLES] = {
    "lines", "calls", "stacks", "code"
};

static int text_order(const char *a, const char *b)
{
    return a == b ? 0 : g_strcmp0(a, b);
}

int position_order(const Position *a, const Position *b)
{
    return text_order(a->source, b->source) ?:
           text_order(a->inlined, b->inlined) ?: ORDER(a->line, b->line);
}

Profile *profile_new(void)
{
    Profile profile = {
        g_ptr_array_new(), g_array_new(false, false, sizeof(int)),
        .numbers = g_hash_table_new(NULL, NULL)
    };

    for (int table = 0; table < TABLES; table++) {
        profile.tables[table] = g_string_new(NULL);
    }
    return g_memdup2(&profile, sizeof(profile));
}

static void add_number(GString *rows, uint64_t number)
{
    char text[24];

    g_string_append_len(rows, text, sprintf(text, "%" PRIu64 " ", number));
}

/* Stored indices count from 1, so that NO_INDEX is 0. */
static void add_index(GString *rows, uint32_t index)
{
    add_number(rows, (uint32_t)(index + 1));
}

static void add_name(Profile *profile, GString *rows, const char *name)
{
    size_t number = (size_t)g_hash_table_lookup(profile->numbers, name);

    if (name && !number) {
        g_ptr_array_add(profile->names, (char *)name);
        number = profile->names->len;
        g_hash_table_insert(profile->numbers, (char *)name, (void *)number);
    }
    add_number(rows, number);
}

static void add_position(Profile *profile, GString *rows,
                         const Position *position)
{
    add_name(profile, rows, position->source);
    add_number(rows, position->line);
    add_name(profile, rows, position->inlined);
}

static void end_row(const Profile *profile, GString *rows, const Costs *costs)
{
    const int *events = (int *)profile->events->data;
    size_t count = profile->events->len;

    while (count && !costs->of[events[count - 1]]) {
        count--;
    }
    for (size_t i = 0; i < count; i++) {
        add_number(rows, costs->of[events[i]]);
    }
    rows->str[rows->len - 1] = ';';
}

void profile_add_line(Profile *profile, const Line *line)
{
    GString *rows = profile->tables[LINES];

    add_index(rows, line->function);
    add_position(profile, rows, &line->position);
    end_row(profile, rows, &line->costs);
}

void profile_add_arc(Profile *profile, const Arc *arc)
{
    GString *rows = profile->tables[ARCS];

    add_index(rows, arc->caller);
    add_index(rows, arc->callee);
    add_position(profile, rows, &arc->position);
    add_number(rows, arc->count);
    end_row(profile, rows, &arc->costs);
}

void profile_add_context(Profile *profile, const Context *context)
{
    GString *rows = profile->tables[CONTEXTS];

    add_index(rows, context->parent);
    add_index(rows, context->function);
    end_row(profile, rows, &context->costs);
}

void profile_add_code(Profile *profile, const Function *function)
{
    GString *rows = profile->tables[CODE];

    add_number(rows, function->is_own);
    add_number(rows, function->shape);
    end_row(profile, rows, &(Costs) { { 0 } });
}

static uint64_t parse_number(Row *row, uint64_t max)
{
    const char *c = row->next;
    uint64_t number = 0;

    for (; *c >= '0' && *c <= '9' && number <= INT64_MAX / 10; c++) {
        number = 10 * number + *c - '0';
    }
    row->is_damaged |= c == row->next || number > max ||
                       (*c != ' ' && *c != ';');
    row->next = c + (*c == ' ');
    return row->is_damaged ? 0 : number;
}

static uint32_t parse_function(Row *row)
{
    uint32_t index = parse_number(row, row->run->functions->len) - 1;

    row->is_damaged |= index == NO_INDEX;
    return index;
}

static const char *parse_name(Row *row)
{
    const GPtrArray *names = row->run->profile->names;
    size_t number = parse_number(row, names->len);

    return number ? names->pdata[number - 1] : NULL;
}

static void parse_position(Row *row, Position *position)
{
    position->source = parse_name(row);
    position->line = parse_number(row, UINT32_MAX);
    position->inlined = parse_name(row);
}

static void parse_costs(Row *row, Costs *costs)
{
    const GArray *events = row->run->profile->events;

    *costs = (Costs) { { 0 } };
    for (size_t i = 0; i < events->len && *row->next != ';'; i++) {
        int event = g_array_index(events, int, i);
        uint64_t cost = parse_number(row, INT64_MAX);

        if (event >= 0) {
            costs->of[event] = cost;
        }
    }
    row->is_damaged |= *row->next++ != ';';
}

static void parse_code(Row *row)
{
    GArray *functions = row->run->functions;
    Function *function = row->count < functions->len ?
        &g_array_index(functions, Function, row->count) : &(Function) { 0 };

    function->is_own = parse_number(row, 1);
    function->shape = parse_number(row, UINT32_MAX);
    row->is_damaged |= row->count >= functions->len || *row->next++ != ';';
}

void *profile_next(void *opaque)
{
    Row *row = opaque;

    row->next = row->next ?: row->run->profile->tables[row->table]->str;
    if (!*row->next) {
        return NULL;
    }
    if (row->table == LINES) {
        row->line.function = parse_function(row);
        parse_position(row, &row->line.position);
        parse_costs(row, &row->line.costs);
    } else if (row->table == ARCS) {
        row->arc.caller = parse_number(row, row->run->functions->len) - 1;
        row->arc.callee = parse_function(row);
        parse_position(row, &row->arc.position);
        row->arc.count = parse_number(row, INT64_MAX);
        parse_costs(row, &row->arc.costs);
    } else if (row->table == CODE) {
        parse_code(row);
    } else {
        row->context.parent = parse_number(row, row->count) - 1;
        row->context.function = parse_function(row);
        parse_costs(row, &row->context.costs);
    }
    row->count++;
    return row->is_damaged ? NULL : row;
}

bool profile_is_valid(const Measurement *run, ProfileTable table)
{
    g_autoptr(GArray) depths = g_array_new(false, false, sizeof(int));
    Row row = { .run = run, .table = table };

    while (!row.is_damaged && profile_next(&row)) {
        int depth = table != CONTEXTS || row.context.parent == NO_INDEX ? 0 :
                    g_array_index(depths, int, row.context.parent) + 1;

        g_array_append_vals(depths, &depth, table == CONTEXTS);
        row.is_damaged = depth > MAX_CONTEXT_DEPTH;
    }
    return !row.is_damaged;
}

bool profile_has_event(const Measurement *run, int event)
{
    FOR_EACH(int, column, run->profile->events) {
        if (*column == event) {
            return true;
        }
    }
    return false;
}

uint64_t *profile_self_costs(const Measurement *run, const char *event)
{
    int index = event_index(event);
    uint64_t *costs;

    if (index < 0 || !measurement_find(run, event) ||
        (run->functions->len && !profile_has_event(run, index))) {
        return NULL;
    }
    costs = g_new0(uint64_t, run->functions->len + 1);
    if (index == JOURNAL_INSNS) {
        for (size_t i = 0; i < run->functions->len; i++) {
            costs[i] = g_array_index(run->functions, Function, i).instructions;
        }
        return costs;
    }
    FOR_EACH_LINE(line, run) {
        costs[line->function] += line->costs.of[index];
    }
    return costs;
}

uint64_t *profile_inclusive_costs(const Measurement *run, int event)
{
    uint64_t *costs = g_new0(uint64_t, run->functions->len + 1);

    FOR_EACH_ARC(arc, run) {
        costs[arc->callee] += arc->costs.of[event];
    }
    return costs;
}
