/*
 * Names and numbers, as they are shown
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_TEXT_H
#define PERFVM_TEXT_H

#include <glib.h>

/* No sum of 64-bit counts overflows it. */
typedef unsigned __int128 Total;

/* As 1,234,567, whatever the locale. */
char *text_of_total(Total total);

/* Valid UTF-8, with U+FFFD for each NUL, stray byte or unfinished character. */
char *text_decode(const char *bytes, size_t length);

/* Names come from the guest: ? replaces whatever could drive a terminal. */
char *text_printable(const char *text);

/* For a message: in quotes, with escapes for whatever is not printable. */
char *text_quoted(const char *text);

#endif
