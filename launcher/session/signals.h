/*
 * The signals that the launcher takes
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_SIGNALS_H
#define PERFVM_SIGNALS_H

#include <glib.h>

/* Blocks them, and returns a signalfd, or -1. */
int signals_open(GError **error);

/* Unblocks all signals, for a program that is to take our place. */
void signals_release(void);

#endif
