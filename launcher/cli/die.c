/*
 * End a command with an error
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "cli/die.h"
#include "util/error.h"
#include "util/report.h"

void die(const char *format, ...)
{
    va_list list;

    va_start(list, format);
    die_of(g_error_new_valist(PERFVM_ERROR, STATUS_USAGE, format, list));
}

void die_of(const GError *error)
{
    report("%s", error->message);
    exit(error->domain == PERFVM_ERROR ? error->code : STATUS_USAGE);
}

void die_unless(bool ok, GError **error)
{
    if (!ok) {
        die_of(*error);
    }
}
