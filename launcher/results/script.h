/*
 * The names that Python and Node give to a script's functions
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_SCRIPT_H
#define PERFVM_SCRIPT_H

#include "results/profile.h"

/* Returns the function's own name, or NULL if @name is no such thing. */
const char *script_function(const char *name, Position *position);

#endif
