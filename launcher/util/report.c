/*
 * Messages and exit statuses
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stdio.h>
#include <sys/wait.h>

#include "util/report.h"

int status_from_wait(int wait_status)
{
    return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status)
                                  : STATUS_SIGNAL_BASE + WTERMSIG(wait_status);
}

void report(const char *format, ...)
{
    g_autofree char *message = NULL;
    va_list list;

    va_start(list, format);
    message = g_strdup_vprintf(format, list);
    va_end(list);
    fprintf(stderr, "perfvm: %s\n", message);
}
