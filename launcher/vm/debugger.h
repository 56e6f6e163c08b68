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
 * @symbols may be NULL. Returns -1 on an error.
 */
int debugger_listen(const char *symbols, GError **error);

#endif
