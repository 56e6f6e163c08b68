/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Per-CPU interrupts for the SPE and TRBE buffers of the virt machine */

#include "qemu/osdep.h"
#include "qapi/error.h"
#include "hw/acpi/aml-build.h"
#include "hw/arm/fdt.h"
#include "hw/arm/virt-ppi.h"
#include "system/device_tree.h"

void virt_add_ppi_device(VirtMachineState *vms, const char *output, int ppi,
                         const char *path, const char *compatible)
{
    void *fdt = MACHINE(vms)->fdt;
    int cpus = MACHINE(vms)->smp.cpus;
    uint32_t flags = GIC_FDT_IRQ_FLAGS_LEVEL_HI;
    uint32_t spis = object_property_get_uint(OBJECT(vms->gic), "num-irq",
                                             &error_abort) - GIC_INTERNAL;

    for (int n = 0; n < cpus; n++) {
        int line = spis + n * GIC_INTERNAL + GIC_NR_SGIS + ppi;

        qdev_connect_gpio_out_named(DEVICE(qemu_get_cpu(n)), output, 0,
                                    qdev_get_gpio_in(vms->gic, line));
    }
    if (vms->gic_version == VIRT_GIC_VERSION_2) {
        flags = deposit32(flags, GIC_FDT_IRQ_PPI_CPU_START,
                          GIC_FDT_IRQ_PPI_CPU_WIDTH, BIT(cpus) - 1);
    }
    qemu_fdt_add_subnode(fdt, path);
    qemu_fdt_setprop_string(fdt, path, "compatible", compatible);
    qemu_fdt_setprop_cells(fdt, path, "interrupts", GIC_FDT_IRQ_TYPE_PPI, ppi,
                           flags);
}

static bool has_spe(void)
{
    return object_property_find(OBJECT(first_cpu), "spe") &&
           object_property_get_bool(OBJECT(first_cpu), "spe", &error_abort);
}

static bool has_trbe(VirtMachineState *vms)
{
    return vms->coresight == ARM_TRACE_ETE;
}

void virt_add_spe(VirtMachineState *vms)
{
    if (has_spe()) {
        virt_add_ppi_device(vms, "spe-interrupt", VIRT_SPE_PPI, "/spe",
                            "arm,statistical-profiling-extension-v1");
    }
}

/*
 * ACPI 6.3 (MADT revision 5) puts SPE's interrupt in reserved bytes of the GICC
 * structure. ACPI 6.5 (revision 6) appends TRBE's.
 */
unsigned virt_ppi_madt_revision(VirtMachineState *vms)
{
    return has_trbe(vms) ? 6 : has_spe() ? 5 : 4;
}

unsigned virt_ppi_gicc_length(VirtMachineState *vms)
{
    return has_trbe(vms) ? 82 : 80;
}

void virt_ppi_end_gicc(VirtMachineState *vms, GArray *table)
{
    build_append_int_noprefix(table, has_spe() ? GIC_NR_SGIS + VIRT_SPE_PPI : 0,
                              2);
    if (has_trbe(vms)) {
        build_append_int_noprefix(table, GIC_NR_SGIS + VIRT_TRBE_PPI, 2);
    }
}
