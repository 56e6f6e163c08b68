/*
 * Read text files, and format names and numbers for display
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_TEXT_H
#define PERFVM_TEXT_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A type wide enough for any sum of 64-bit counts. */
typedef unsigned __int128 Total;

/* Formats @total as in 1,234,567, whatever the locale. */
char *text_of_total(Total total);
/* Formats @scaled / @scale, with two decimals where they matter. */
char *text_of_scaled(uint64_t scaled, unsigned scale);

/* These format a change as in +1,234 and as in +0.150%. */
char *text_of_change(int64_t change);
char *text_of_share(int64_t change, uint64_t whole);

/*
 * Reads a file in UTF-8, and drops any byte order mark. The encoding is checked
 * up to the first NUL; the caller's parser must refuse a NUL.
 */
GString *text_read_file(const char *path, size_t max_mib, GError **error);

/*
 * Replaces each unprintable character with ?. Names come from the guest, and
 * must not be able to send escape sequences to a terminal.
 */
char *text_printable(const char *text);

/* Quotes @text for a message, with escapes for unprintable characters. */
char *text_quoted(const char *text);

/*
 * "Marked" text is our own wording, with the user's words made printable and
 * set between marks by text_marked(). The other two functions append marked
 * text to @out, either plainly or as Markdown with those words as code.
 */
char *text_marked(const char *words);
void text_add_plain(GString *out, const char *marked);
void text_add_markdown(GString *out, const char *marked, bool in_cell);

/* The width in terminal columns. @text must be printable or marked. */
size_t text_width(const char *text);
size_t text_width_of(gunichar c);

#endif
