/*
 * The commands that are written in Python
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_TOOLS_H
#define PERFVM_TOOLS_H

#include <glib.h>

/* Becomes the command that the first argument names. */
G_NORETURN void tools_execute(char **arguments);

#endif
