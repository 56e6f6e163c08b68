/*
 * One run of a virtual machine, from boot to exit status
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_SESSION_H
#define PERFVM_SESSION_H

#include "session/outcome.h"
#include "vm/parts.h"

/* Returns false if the snapshot could not be loaded, and nothing has run. */
bool session_run(const Options *options, const Parts *parts, Outcome *outcome);

#endif
