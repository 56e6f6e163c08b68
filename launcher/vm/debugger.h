/*
 * The socket at which QEMU waits for a debugger
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_DEBUGGER_H
#define PERFVM_DEBUGGER_H

#include <glib.h>

/*
 * Returns a listening socket, and prints the line that attaches to it.
 * That loads the kernel's @symbols, or else runs the commands of @script and
 * lets the machine go. Either may be NULL. Returns -1 on an error.
 */
int debugger_listen(const char *symbols, const char *script, GError **error);

#endif
