/*
 * What a virtual machine is to be like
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
    char *alias;            /* its name through a link, or NULL */
    bool read_only;
} Share;

/* With --root and --net, as many as the last slot of powernv takes, and one. */
#define MAX_SHARES 7

/* Lists end with NULL, and are never NULL themselves. */
typedef struct VmConfig {
    const Arch *arch;
    char *smp;
    char *memory;
    char *cpu;              /* NULL for the architecture's, as is the machine */
    char *machine;
    char *kernel;           /* NULL for the stock one */
    char *perf;             /* NULL for Debian's */
    char *root_directory;   /* at most one of these two is set */
    char *root_image;
    Share shares[MAX_SHARES];   /* the first is the current directory */
    int share_count;
    uint32_t uid;
    uint32_t gid;
    char *qmp;              /* the path of a socket for the user, or NULL */
    char *journal;          /* a file for QEMU's journal, or NULL */
    bool journals_calls;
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
    bool is_steady;         /* for stat: no edit is to move entropy */
    bool is_repeatable;
    bool is_controlled;     /* totals can be read and faults set as it runs */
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

/* Whether the user gave QEMU this option, which is named without a dash. */
bool vm_has_qemu_option(const VmConfig *config, const char *name);

#endif
