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
 * Adds the run's costs to the weights, or the base weights, of the tree under
 * @root, which is an event or a command below one. If the run has no calls,
 * each function becomes a child of @root. Returns false if the run has no costs
 * by function for that event.
 */
bool graph_add(Stacks *stacks, Call *root, const Measurement *run,
               bool is_base);

#endif
