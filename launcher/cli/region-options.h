/*
 * The options that choose what perfvm stat counts
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_REGION_OPTIONS_H
#define PERFVM_REGION_OPTIONS_H

#include "cli/options.h"

void region_add_options(GOptionContext *context);

/* Exits on an error. */
void region_apply_options(Options *options);

/* Takes on and off too. @what starts the error, on which it exits. */
bool region_parse_switch(const char *what, const char *text);

#endif
