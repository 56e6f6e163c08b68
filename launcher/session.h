/*
 * One run of a virtual machine, from boot to exit status
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_SESSION_H
#define PERFVM_SESSION_H

#include "parts.h"

/* Returns the status to exit with. */
int session_run(const Options *options, const Parts *parts);

#endif
