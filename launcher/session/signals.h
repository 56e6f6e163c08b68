/*
 * Receive the launcher's signals through a descriptor
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_SIGNALS_H
#define PERFVM_SIGNALS_H

#include <glib.h>

/* Blocks the signals that a session handles. Returns a signalfd, or -1. */
int signals_open(GError **error);

/* Unblocks all signals, for work that goes on after the session has ended. */
void signals_release(void);

#endif
