/*
 * Open the descriptors or FIFOs that --control names
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_CONTROL_OPTION_H
#define PERFVM_CONTROL_OPTION_H

#include "session/config.h"

/* Call this before any other file is opened. Exits on an error. */
void control_open(SessionConfig *config, const char *specification);

#endif
