/*
 * stat --gdb: run the command once beforehand, to learn where it fails
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_REHEARSAL_H
#define PERFVM_REHEARSAL_H

#include "cli/run.h"

/*
 * Returns gdb's commands that load the program's symbols, and stop the same run
 * where it fails. Exits on an error.
 */
char *rehearse_for_debugger(const Run *run);

#endif
