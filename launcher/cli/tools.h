/*
 * The scripts that come with the launcher
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_TOOLS_H
#define PERFVM_TOOLS_H

#include <glib.h>

/* In an installed perfvm or else in the checkout. */
char *tools_path(const char *script);

/* Become scripts/tools, which has the commands that are written in Python. */
G_NORETURN void tools_execute(char **arguments);

#endif
