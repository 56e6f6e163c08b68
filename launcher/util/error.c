/*
 * Errors, which the lower layers return and only the commands print
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "util/error.h"
#include "util/report.h"

bool error_set(GError **error, const char *format, ...)
{
    va_list list;

    va_start(list, format);
    g_propagate_error(error, g_error_new_valist(PERFVM_ERROR, STATUS_USAGE,
                                                format, list));
    va_end(list);
    return false;
}
