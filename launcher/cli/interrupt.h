/*
 * Ctrl-C, for commands that have nothing to undo
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_INTERRUPT_H
#define PERFVM_INTERRUPT_H

/*
 * Makes SIGINT exit with status 130, as it does in a run, unless it is ignored.
 */
void exit_on_interrupt(void);

#endif
