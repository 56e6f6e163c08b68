/*
 * One run of a virtual machine, from boot to exit status
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_SESSION_H
#define PERFVM_SESSION_H

#include "session/outcome.h"
#include "vm/parts.h"

/*
 * Fails only if QEMU can't be started. Any later failure is reported to the
 * user, and recorded in @outcome. @gdb_script is for --gdb, and may be NULL.
 */
bool session_run(const SessionConfig *config, const Parts *parts,
                 const char *gdb_script, Outcome *outcome, GError **error);

#endif
