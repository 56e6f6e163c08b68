/*
 * Draw a flame graph as an SVG with no script
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_FLAMES_H
#define PERFVM_FLAMES_H

#include "results/stacks.h"

/* @event is a root whose weight is not 0. */
char *flames_draw(const Call *event, const char *title);

#endif
