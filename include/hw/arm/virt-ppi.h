/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Call these after the CPUs, the GIC and their nodes are made. */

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

/* The MADT's revision, and the length of its GICC structures, that they need */
unsigned virt_ppi_madt_revision(VirtMachineState *vms);
unsigned virt_ppi_gicc_length(VirtMachineState *vms);

/* Append what a GICC structure has from the interrupt of SPE on. */
void virt_ppi_end_gicc(VirtMachineState *vms, GArray *table);

#endif
