/*
 * The options of the commands that boot a guest
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_OPTIONS_H
#define PERFVM_OPTIONS_H

#include "profiler/region.h"
#include "session/config.h"

typedef struct Options {
    SessionConfig session;
    char *output;
    unsigned int seeds;     /* how many runs perfvm stat makes */
    Region region;
    int expected_status;
    const char *benchmark;  /* the suite's benchmark being measured, or NULL */
    char *suite;            /* if set, the command's words are name patterns */
    unsigned int jobs;
    gboolean dry_run;
} Options;

/* The first argument is "run", "shell" or "stat". Exits on an error. */
void options_parse(Options *options, char **arguments);

#endif
