/*
 * Names and numbers, as they are shown
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_TEXT_H
#define PERFVM_TEXT_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* No sum of 64-bit counts overflows it. */
typedef unsigned __int128 Total;

/* As 1,234,567, whatever the locale. */
char *text_of_total(Total total);

/* As +1,234 and +0.150% */
char *text_of_change(int64_t change);
char *text_of_share(int64_t change, uint64_t whole);

/* In UTF-8, from that or from UTF-16, and without a byte order mark. */
GString *text_read_file(const char *path, size_t max_mib, GError **error);

/* Names come from the guest: ? replaces whatever could drive a terminal. */
char *text_printable(const char *text);

/* For a message: in quotes, with escapes for whatever is not printable. */
char *text_quoted(const char *text);

/*
 * In marked text, users' words are printable, and marked so that they can't
 * become markup. Within a table's cell, Markdown needs more care.
 */
char *text_marked(const char *words);
void text_add_plain(GString *out, const char *marked);
void text_add_markdown(GString *out, const char *marked, bool in_cell);

/* In a terminal's columns. @text is printable or marked. */
size_t text_width(const char *text);
size_t text_width_of(gunichar c);

#endif
