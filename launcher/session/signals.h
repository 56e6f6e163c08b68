/*
 * The signals that the launcher takes
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_SIGNALS_H
#define PERFVM_SIGNALS_H

/* Blocks them, and returns a signalfd. */
int signals_open(void);

#endif
