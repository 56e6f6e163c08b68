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

/*
 * Parses yes/no, on/off or true/false, or exits. @what names it in the error.
 */
bool region_parse_switch(const char *what, const char *text);

/* Parses a harness's name or "none", or exits. @what is as above. */
void region_parse_harness(Region *region, const char *what, const char *text);

#endif
