/*
 * Shorten a name to fit its column
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_SHORTEN_H
#define PERFVM_SHORTEN_H

#include <glib.h>

/* These return printable text of at most @width columns. */

/* Drops a function's template arguments and parameters, innermost first. */
char *name_shorten(const char *name, size_t width);

/* Replaces the start of the name with an ellipsis. */
char *name_cut(const char *name, size_t width);

#endif
