/*
 * How each architecture is run
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_ARCH_H
#define PERFVM_ARCH_H

#include <stdbool.h>

typedef enum PciDevice {
    PCI_CHANNEL,
    PCI_ROOT,
    PCI_SHARE,
    PCI_MODULES,
    PCI_EXACT_COUNTERS,
    PCI_OTHERS,     /* the rest, as functions of one slot */
    PCI_DEVICE_COUNT,
} PciDevice;

/* Lists end with NULL; any string but the first four may be NULL. */
typedef struct Arch {
    const char *name;
    const char *machine;
    const char *cpu;
    const char *console;
    const char *aliases[4];
    /* Where a machine takes one CPU only: choosing either chooses both. */
    struct {
        const char *machine;
        const char *cpu;
    } pairs[3];
    const char *machine_options;
    const char *cpu_options;
    const char *kernel_options;
    const char *firmware;           /* for a kernel that is not an ELF file */
    const char *firmware_gave_up;   /* what it prints if it can't boot */
    const char *coresight;          /* the value of --coresight */
    const char *steady_cpu_options; /* for perfvm stat */
    bool needs_default_devices;
    bool cannot_migrate;
    const char *buses[PCI_DEVICE_COUNT];
    const char *modules[16];        /* loaded before the command starts */
} Arch;

/* Takes an alias too. Returns NULL if there is no such architecture. */
const Arch *arch_find(const char *name);

/* @arch has CoreSight, and @kind is a valid value of --coresight. */
const Arch *arch_with_coresight(const Arch *arch, const char *kind);

/* The names, for messages. */
char *arch_list(void);

#endif
