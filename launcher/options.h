/*
 * The options of "perfvm run" and "perfvm shell"
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_OPTIONS_H
#define PERFVM_OPTIONS_H

#include <glib.h>

#include "arch.h"

typedef enum Model { MODEL_ON, MODEL_TIMING, MODEL_OFF } Model;

/* Lists end with NULL, and are never NULL themselves. */
typedef struct Options {
    const Arch *arch;
    char *smp;
    char *memory;
    char *cpu;
    char *machine;
    char *kernel;           /* NULL for the stock one */
    char *perf;
    Model model;
    GStrv model_options;
    GStrv cpu_options;
    GStrv machine_options;
    GStrv append;
    GStrv variables;
    GStrv packages;
    GStrv modules;
    GStrv qemu_arguments;
    GStrv command;
    double timeout;         /* seconds; 0 for none */
    double boot_limit;      /* seconds of CPU time; 0 for none */
    gboolean fail_on_warning;
    gboolean gdb;
    gboolean verbose;
    gboolean dry_run;
} Options;

/* The first argument is "run" or "shell". Exits on an error. */
void options_parse(Options *options, char **arguments);

/* Whether the user gave QEMU this option, which is named without a dash. */
bool options_pass_to_qemu(const Options *options, const char *name);

#endif
