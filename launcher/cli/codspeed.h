/*
 * Run a script that uses CodSpeed's plugin as CodSpeed's own runner would
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_CODSPEED_H
#define PERFVM_CODSPEED_H

#include "session/config.h"

/*
 * If the command is node with such a script, replaces the command and the
 * variables with longer ones. It doesn't free the old arrays.
 */
void codspeed_adapt_command(SessionConfig *config);

#endif
