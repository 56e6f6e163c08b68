/*
 * Follow a benchmark harness's timer, and dump each of its benchmarks
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_HARNESS_H
#define PERFVM_HARNESS_H

#include "profiler/dumps.h"
#include "profiler/tasks.h"

typedef struct Harness Harness;

Harness *harness_new(const Region *region, Dumps *dumps);

/* The harness that is at work, or NULL */
const HarnessKind *harness_kind(const Harness *harness);

/* False while a harness is at work but doesn't time @thread */
bool harness_lets_count(const Harness *harness, const Thread *thread);

/* @thread has just called the function of its top frame. */
void harness_enter(Harness *harness, Thread *thread);
/* @thread may have returned from a frame that harness_enter() watches. */
void harness_check_returns(Harness *harness, Thread *thread);
/* @thread writes @size bytes to the descriptor @fd. */
void harness_read_output(Harness *harness, Thread *thread, uint64_t fd,
                         const char *bytes, size_t size);

/* The program chooses what to count with requests of its own. */
void harness_stand_back(Harness *harness);

/* Fails if a harness measured nothing, or a benchmark can't be told apart. */
bool harness_finish(const Harness *harness, GError **error);

#endif
