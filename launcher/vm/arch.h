/*
 * Read data/arches.ini, which says how each architecture is run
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
    PCI_OTHERS,     /* all other devices, as functions of one slot */
} PciDevice;

/*
 * data/arches.ini explains the fields. A list is never NULL; a string may be.
 */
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
    GStrv buses;    /* indexed by PciDevice */
    GStrv faults;
    char *coresight;
    GStrv argument_registers;
    int local_entry;
    bool needs_default_devices;
    int elf_machine;
} Arch;

/* Reads data/arches.ini. Call this before the other functions. */
bool arch_load(GError **error);

/* Returns NULL past the last architecture. Index 0 is the default. */
const Arch *arch_at(int index);

/*
 * Finds an architecture by its name or an alias. Returns NULL if there is none.
 */
const Arch *arch_find(const char *name);

/* Returns @arch with the settings of a variant, such as --coresight chooses. */
const Arch *arch_variant(const Arch *arch, const char *variant);

/* Returns the architectures' names, separated by commas, for messages. */
char *arch_list(void);

#endif
