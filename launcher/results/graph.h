/*
 * A run's chains of calls, as the tree of a flame graph
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_GRAPH_H
#define PERFVM_GRAPH_H

#include "results/result.h"
#include "results/stacks.h"

/*
 * Adds to the weights from @root down, or to the base weights. @root is an
 * event, or a command under one. With no calls, each function stands alone.
 * Returns false if the run's functions lack that event.
 */
bool graph_add(Stacks *stacks, Call *root, const Measurement *run,
               bool is_base);

#endif
