/*
 * Keep the call stacks of threads that were killed, and describe them
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_BACKTRACES_H
#define PERFVM_BACKTRACES_H

#include "profiler/postmortem.h"
#include "profiler/tasks.h"

typedef struct Backtraces Backtraces;

/* backtraces_describe() fills in @postmortem too, unless that is NULL. */
Backtraces *backtraces_new(Postmortem *postmortem);

/* Keeps the stack of @thread, unless it has exited of its own accord. */
void backtraces_add(Backtraces *backtraces, const Thread *thread);

/* Adds interned lines of text. Call this only after the run. */
void backtraces_describe(Backtraces *backtraces, const Code *code,
                         GPtrArray *lines);

#endif
