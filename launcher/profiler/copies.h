/*
 * Recognize code that a program has copied out of a file
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_COPIES_H
#define PERFVM_COPIES_H

#include "profiler/code.h"

/* Gives copied blocks the names of their originals. Call it after the run. */
void copies_name_blocks(Code *code);

#endif
