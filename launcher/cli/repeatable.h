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

/* Once they are parsed. Both exit on an error. */
void repeatable_apply_options(Options *options);

/* Falls back on an ordinary machine if this one can't repeat. */
void repeatable_settle(SessionConfig *config, const Parts *parts);

/* As --date takes it, or empty for the usual one. Free it. */
char *repeatable_date_text(const SessionConfig *config);

#endif
