/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Per-CPU interrupts for SPE and TRBE on the virt machine. Call these functions
 * once the CPUs, the GIC and their device tree nodes exist.
 */

#ifndef HW_ARM_VIRT_PPI_H
#define HW_ARM_VIRT_PPI_H

#include "hw/arm/virt.h"

#define VIRT_SPE_PPI    5
#define VIRT_TRBE_PPI   15

/* Wire each CPU's GPIO @output to a private interrupt, and add its node. */
void virt_add_ppi_device(VirtMachineState *vms, const char *output, int ppi,
                         const char *path, const char *compatible);

/* This does nothing unless the CPUs have spe=on. */
void virt_add_spe(VirtMachineState *vms);

/* The MADT revision and GICC structure length that these interrupts require */
unsigned virt_ppi_madt_revision(VirtMachineState *vms);
unsigned virt_ppi_gicc_length(VirtMachineState *vms);

/* Append the last fields of a GICC structure: the SPE and TRBE interrupts. */
void virt_ppi_end_gicc(VirtMachineState *vms, GArray *table);

#endif
