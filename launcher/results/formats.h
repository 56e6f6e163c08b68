/*
 * A comparison, in each format
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_FORMATS_H
#define PERFVM_FORMATS_H

#include "results/comparison.h"
#include "results/table.h"

/* format-text.c. Names are shortened to fit @width. */
char *comparison_as_text(const Comparison *comparison, size_t width);
/* The cells for base, new, change and percent, which Markdown has too */
void format_add_change(Table *table, const Pair *pair, const Change *change);
void format_add_event(Table *table, const EventChange *event);

/* format-markdown.c */
char *comparison_as_markdown(const Comparison *comparison);

/* format-json.c */
char *comparison_as_json(const Comparison *comparison);
/* Returns NULL if the page's template can't be read. */
char *comparison_as_html(const Comparison *comparison, GError **error);

#endif
