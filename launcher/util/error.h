/*
 * Errors, which the lower layers return and only the commands print
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_ERROR_H
#define PERFVM_ERROR_H

#include <glib.h>
#include <stdbool.h>

/* The code of an error is the exit status that it leads to. */
#define PERFVM_ERROR g_quark_from_static_string("perfvm-error")

/* Sets a usage or set-up error, and returns false. */
bool error_set(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
