/*
 * Tables, as text or Markdown
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "results/table.h"
#include "results/text.h"

#define GAP 2

Table *table_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
}

void table_add_cell(Table *table, char *cell)
{
    GStrv *row = (GStrv *)&table->pdata[table->len - 1];
    size_t length = g_strv_length(*row);

    *row = g_renew(char *, *row, length + 2);
    (*row)[length] = cell;
    (*row)[length + 1] = NULL;
}

void table_add_row(Table *table, ...)
{
    va_list list;

    g_ptr_array_add(table, g_new0(char *, 1));
    va_start(list, table);
    for (const char *cell; (cell = va_arg(list, const char *));) {
        table_add_cell(table, g_strdup(cell));
    }
    va_end(list);
}

static const char *cell_at(const Table *table, size_t row, size_t column)
{
    GStrv cells = table->pdata[row];

    return column < g_strv_length(cells) ? cells[column] : "";
}

static size_t width_of(const Table *table, size_t column)
{
    size_t width = 0;

    for (size_t row = 0; row < table->len; row++) {
        width = MAX(width, text_width(cell_at(table, row, column)));
    }
    return width;
}

size_t table_width_of_rest(const Table *table, const char *sides)
{
    size_t width = 0;

    for (size_t column = 1; sides[column]; column++) {
        width += sides[column] == 'n' ? 0 : GAP + width_of(table, column);
    }
    return width;
}

static void end_line(GString *out)
{
    while (out->len && out->str[out->len - 1] == ' ') {
        g_string_truncate(out, out->len - 1);
    }
    g_string_append_c(out, '\n');
}

void table_write_text(GString *out, const Table *table, const char *sides)
{
    size_t widths[strlen(sides)];

    for (size_t column = 0; sides[column]; column++) {
        widths[column] = width_of(table, column);
    }
    for (size_t row = 0; row < table->len; row++) {
        for (size_t column = 0; sides[column]; column++) {
            const char *cell = cell_at(table, row, column);
            int padding = widths[column] - text_width(cell);

            if (sides[column] != 'n') {
                bool is_right = sides[column] == 'r';

                g_string_append_printf(out, "%*s", padding * is_right, "");
                text_add_plain(out, cell);
                g_string_append_printf(out, "%*s", padding * !is_right + GAP,
                                       "");
            } else if (row && *cell) {
                end_line(out);
                text_add_plain(g_string_append(out, "    "), cell);
            }
        }
        end_line(out);
    }
}

void table_write_markdown(GString *out, const Table *table, const char *sides)
{
    for (size_t row = 0; row < table->len; row++) {
        for (size_t column = 0; sides[column]; column++) {
            g_string_append(out, "| ");
            text_add_markdown(out, cell_at(table, row, column), true);
            g_string_append_c(out, ' ');
        }
        g_string_append(out, "|\n");
        for (size_t column = 0; !row && sides[column]; column++) {
            g_string_append(out, sides[column] == 'r' ? "| --: " : "| --- ");
        }
        g_string_append(out, row ? "" : "|\n");
    }
}
