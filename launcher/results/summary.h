/*
 * The tables that perfvm stat prints
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_SUMMARY_H
#define PERFVM_SUMMARY_H

#include "results/result.h"

/* A row for each named benchmark, and all events of the one with no name */
char *summary_as_text(const Result *result);

#endif
