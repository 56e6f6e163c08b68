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
/* Adds to the last row. Takes @cell. */
void table_add_cell(Table *table, char *cell);

/*
 * @sides has 'l' or 'r' for each column. In text, a cell of the column 'n' is a
 * note on a line of its own. In Markdown it is as 'l'.
 */
void table_write_text(GString *out, const Table *table, const char *sides);
void table_write_markdown(GString *out, const Table *table, const char *sides);

/* Of its text, without the first column */
size_t table_width_of_rest(const Table *table, const char *sides);

#endif
