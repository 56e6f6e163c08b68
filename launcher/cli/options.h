/*
 * The options of the commands that boot a guest
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_OPTIONS_H
#define PERFVM_OPTIONS_H

#include <glib.h>
#include <stdint.h>

#include "vm/arch.h"

typedef enum Model { MODEL_ON, MODEL_TIMING, MODEL_OFF } Model;

typedef struct Share {
    char *host;
    char *guest;
    char *alias;            /* its name through a link, or NULL */
    bool read_only;
} Share;

/* With --root and --net, as many as the last slot of powernv takes, and one. */
#define MAX_SHARES 7

/* Lists end with NULL, and are never NULL themselves. */
typedef struct Options {
    const Arch *arch;
    char *smp;
    char *memory;
    char *cpu;
    char *machine;
    char *kernel;           /* NULL for the stock one */
    char *perf;
    char *root_directory;   /* at most one of these two is set */
    char *root_image;
    Share shares[MAX_SHARES];   /* the first is the current directory */
    int share_count;
    uint32_t uid;
    uint32_t gid;
    char *name;
    char *qmp;              /* the path of a socket for the user */
    int control_fd;         /* -1 if there is none */
    int ack_fd;
    bool is_shell;
    bool is_stat;
    char *output;
    char *profile;          /* the file that QEMU writes for perfvm stat */
    int findings_fd;        /* and the one that the guest fills, or -1 */
    Model model;
    GStrv faults;           /* properties of the pmu-faults device */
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
    gboolean net;
    gboolean no_snapshot;
    gboolean gdb;
    gboolean verbose;
    gboolean dry_run;
} Options;

/* The first argument is "run", "shell" or "stat". Exits on an error. */
void options_parse(Options *options, char **arguments);

static inline bool options_have_root(const Options *options)
{
    return options->root_directory || options->root_image;
}

/* Whether the user gave QEMU this option, which is named without a dash. */
bool options_pass_to_qemu(const Options *options, const char *name);

#endif
