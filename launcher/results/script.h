/*
 * The names that Python and Node give to a script's functions
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_SCRIPT_H
#define PERFVM_SCRIPT_H

#include "results/profile.h"

/*
 * If @name is a perf map's name for a script's function, returns the bare name
 * of the function and sets *@position. Otherwise returns NULL.
 */
const char *script_function(const char *name, Position *position);

#endif
