/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The virt machine's option "coresight", which a build may leave out. */

#ifndef HW_ARM_VIRT_CORESIGHT_H
#define HW_ARM_VIRT_CORESIGHT_H

#include "hw/acpi/aml-build.h"
#include "hw/arm/virt.h"
#include CONFIG_DEVICES

#ifdef CONFIG_ARM_VIRT_CORESIGHT

void virt_coresight_add_properties(ObjectClass *oc);

/* Call this before @cpu is realized. */
void virt_coresight_prepare_cpu(VirtMachineState *vms, CPUState *cpu);

/* Call this once the CPUs, the GIC and their device tree nodes exist. */
void virt_coresight_create(VirtMachineState *vms);

/* Call this after the CPUs have been added to the DSDT. */
void virt_coresight_add_to_dsdt(VirtMachineState *vms, Aml *scope);

#else

static inline void virt_coresight_add_properties(ObjectClass *oc)
{
}

static inline void virt_coresight_prepare_cpu(VirtMachineState *vms,
                                              CPUState *cpu)
{
}

static inline void virt_coresight_create(VirtMachineState *vms)
{
}

static inline void virt_coresight_add_to_dsdt(VirtMachineState *vms, Aml *scope)
{
}

#endif

#endif
