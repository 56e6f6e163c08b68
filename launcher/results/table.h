/*
 * Tables, as text or Markdown
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_TABLE_H
#define PERFVM_TABLE_H

#include <glib.h>

/* Its rows are GStrv of marked text, the headings first. */
typedef GPtrArray Table;

Table *table_new(void);

/* Starts a row with copies of these cells, up to a NULL. */
void table_add_row(Table *table, ...) G_GNUC_NULL_TERMINATED;
/* Appends @cell to the last row, which takes ownership of it. */
void table_add_cell(Table *table, char *cell);

/*
 * @sides has a letter for each column: 'l' or 'r' aligns it left or right. In
 * text, 'n' puts the cell on a line of its own, as a note. In Markdown, 'n' is
 * the same as 'l'.
 */
void table_write_text(GString *out, const Table *table, const char *sides);
void table_write_markdown(GString *out, const Table *table, const char *sides);

/* The width of the table as text, without its first column */
size_t table_width_of_rest(const Table *table, const char *sides);

#endif
