/*
 * --repeatable, and the options that choose and log a schedule
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_REPEATABLE_H
#define PERFVM_REPEATABLE_H

#include "cli/options.h"
#include "vm/parts.h"

void repeatable_add_options(GOptionContext *context, bool is_stat);

/* Call this once the options are parsed. Exits on an error. */
void repeatable_apply_options(Options *options);

/*
 * Completes the configuration once the parts are known. Falls back on an
 * ordinary machine if this one can't repeat. Exits on an error.
 */
void repeatable_settle(SessionConfig *config, const Parts *parts);

/*
 * Returns a new string with the start date as --date takes it, or an empty one
 * for the default date.
 */
char *repeatable_date_text(const SessionConfig *config);

#endif
