/*
 * One run of a virtual machine, from boot to exit status
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_SESSION_H
#define PERFVM_SESSION_H

#include "parts.h"

/* The snapshot could not be loaded, and nothing has run. */
#define SESSION_MUST_BOOT (-1)

/* Returns that, or the status to exit with. */
int session_run(const Options *options, const Parts *parts);

#endif
