/*
 * Messages and exit statuses
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stdio.h>

#include "util/report.h"

static G_GNUC_PRINTF(1, 0) void report_list(const char *format, va_list list)
{
    g_autofree char *message = g_strdup_vprintf(format, list);

    fprintf(stderr, "perfvm: %s\n", message);
}

void report(const char *format, ...)
{
    va_list list;

    va_start(list, format);
    report_list(format, list);
    va_end(list);
}

void die(const char *format, ...)
{
    va_list list;

    va_start(list, format);
    report_list(format, list);
    va_end(list);
    exit(STATUS_USAGE);
}
