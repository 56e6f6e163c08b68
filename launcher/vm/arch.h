/*
 * How each architecture is run
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_ARCH_H
#define PERFVM_ARCH_H

#include <glib.h>
#include <stdbool.h>

typedef enum PciDevice {
    PCI_CHANNEL,
    PCI_ROOT,
    PCI_SHARE,
    PCI_MODULES,
    PCI_EXACT_COUNTERS,
    PCI_OTHERS,     /* the rest, as functions of one slot */
} PciDevice;

/* data/arches.ini explains these. A list is never NULL, but a text may be. */
typedef struct Arch {
    char *name;
    GStrv aliases;
    char *machine;
    char *machine_options;
    char *cpu;
    char *cpu_options;
    char *steady_cpu_options;
    GStrv pairs;
    char *console;
    char *kernel_options;
    char *firmware;
    char *firmware_gave_up;
    char *acpi_firmware;
    GStrv modules;
    GStrv buses;    /* by PciDevice */
    GStrv faults;
    char *coresight;
    bool needs_default_devices;
    bool cannot_migrate;
    int elf_machine;
} Arch;

/* Reads the table, which the other calls need. */
bool arch_load(GError **error);

/* NULL after the last. The first is the default. */
const Arch *arch_at(int index);

/* Takes an alias too. Returns NULL if there is no such architecture. */
const Arch *arch_find(const char *name);

/* As --coresight changes it. */
const Arch *arch_variant(const Arch *arch, const char *variant);

/* The names, for messages. */
char *arch_list(void);

#endif
