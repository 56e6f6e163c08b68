/*
 * The configuration of a virtual machine
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_VM_CONFIG_H
#define PERFVM_VM_CONFIG_H

#include <glib.h>
#include <stdint.h>

#include "vm/arch.h"

typedef enum Model { MODEL_ON, MODEL_TIMING, MODEL_OFF } Model;

typedef struct Share {
    char *host;
    char *guest;
    char *alias;            /* the user's symlinked path to it, or NULL */
    bool read_only;
} Share;

/*
 * The last PCI slot of powernv has eight functions. --root and --net take two,
 * which leaves six for shares; the first share has a slot of its own.
 */
#define MAX_SHARES 7

/* Each GStrv here may be empty, but is never NULL. */
typedef struct VmConfig {
    const Arch *arch;
    char *smp;
    char *memory;
    char *cpu;              /* cpu and machine are NULL for the defaults */
    char *machine;
    char *kernel;           /* NULL for the stock kernel */
    char *perf;             /* NULL for Debian's perf */
    char *root_directory;   /* at most one of these two is set */
    char *root_image;
    Share shares[MAX_SHARES];   /* the first is the current directory */
    int share_count;
    uint32_t uid;
    uint32_t gid;
    char *qmp;              /* the path of a socket for the user, or NULL */
    char *journal;          /* a file for QEMU's journal, or NULL */
    bool journals_calls, journals_kernel;
    char *links;            /* a tree to lay over the root, or NULL */
    Model model;
    GStrv faults;           /* properties of the pmu-faults device */
    GStrv model_options;
    GStrv cpu_options;
    GStrv machine_options;
    GStrv append;
    GStrv packages;
    GStrv modules;
    GStrv qemu_arguments;
    /*
     * For stat: editing the program must not change the random numbers that it
     * gets.
     */
    bool is_steady;
    bool is_repeatable;
    bool is_controlled;     /* "perfvm ctl" can read totals and set faults */
    gboolean acpi;
    gboolean net;
    gboolean no_snapshot;
    gboolean gdb;
    gboolean verbose;
} VmConfig;

static inline bool vm_has_own_root(const VmConfig *config)
{
    return config->root_directory || config->root_image;
}

bool vm_has_bundled_kernel(const VmConfig *config);

/* Whether --qemu-arg gives QEMU the option @name, which has no dashes. */
bool vm_has_qemu_option(const VmConfig *config, const char *name);

#endif
