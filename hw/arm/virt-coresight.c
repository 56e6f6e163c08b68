/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * CoreSight on the virt machine, and its nodes in the device tree.
 *
 *   coresight=etm    ETM per CPU -> funnels -> replicator -> ETF and ETR
 *   coresight=ete    ETE -> TRBE, in each CPU
 */

#include "qemu/osdep.h"
#include "qapi/error.h"
#include "hw/arm/virt-coresight.h"
#include "hw/arm/virt-ppi.h"
#include "hw/coresight/component.h"
#include "system/device_tree.h"
#include <libfdt.h>

/* Offsets in VIRT_CORESIGHT. Each funnel and each ETM takes one page. */
#define ETF_OFFSET          0x000000
#define ETR_OFFSET          0x010000
#define REPLICATOR_OFFSET   0x020000
#define FUNNELS_OFFSET      0x100000
#define ETMS_OFFSET         0x200000

static const char *const kind_names[] = {
    [ARM_TRACE_NONE] = "off",
    [ARM_TRACE_ETM] = "etm",
    [ARM_TRACE_ETE] = "ete",
};

/* A component and its node in the device tree. */
typedef struct Node {
    CoreSightComponent *device;
    char path[32];
} Node;

static Node add_component(VirtMachineState *vms, DeviceState *dev,
                          const char *name, const char *kind, hwaddr offset,
                          const char *compatible)
{
    hwaddr base = vms->memmap[VIRT_CORESIGHT].base + offset;
    const char *compatibles[] = { compatible, "arm,primecell" };
    Node node = { CORESIGHT_COMPONENT(dev) };
    void *fdt = MACHINE(vms)->fdt;

    object_property_add_child(OBJECT(vms), name, OBJECT(dev));
    sysbus_realize_and_unref(SYS_BUS_DEVICE(dev), &error_fatal);
    sysbus_mmio_map(SYS_BUS_DEVICE(dev), 0, base);
    g_ptr_array_add(vms->coresight_components, dev);

    snprintf(node.path, sizeof(node.path), "/%s@%" HWADDR_PRIx, kind, base);
    qemu_fdt_add_subnode(fdt, node.path);
    qemu_fdt_setprop_string_array(fdt, node.path, "compatible",
                                  (char **)compatibles, 2);
    qemu_fdt_setprop_sized_cells(fdt, node.path, "reg",
                                 2, base, 2, CORESIGHT_PAGE_SIZE);
    qemu_fdt_setprop_cell(fdt, node.path, "clocks", vms->clock_phandle);
    qemu_fdt_setprop_string(fdt, node.path, "clock-names", "apb_pclk");
    return node;
}

/* A @port of -1 stands for the only port on that side, which is unnumbered. */
static void add_endpoint(void *fdt, const Node *node, const char *side,
                         int port, uint32_t phandle, uint32_t remote)
{
    g_autofree char *ports = g_strdup_printf("%s/%s", node->path, side);
    g_autofree char *path = port < 0 ? g_strdup_printf("%s/port", ports)
                            : g_strdup_printf("%s/port@%d", ports, port);
    g_autofree char *endpoint = g_strdup_printf("%s/endpoint", path);

    qemu_fdt_add_path(fdt, endpoint);
    if (port >= 0) {
        qemu_fdt_setprop_cell(fdt, ports, "#address-cells", 1);
        qemu_fdt_setprop_cell(fdt, ports, "#size-cells", 0);
        qemu_fdt_setprop_cell(fdt, path, "reg", port);
    }
    qemu_fdt_setprop_cell(fdt, endpoint, "phandle", phandle);
    qemu_fdt_setprop_cell(fdt, endpoint, "remote-endpoint", remote);
}

static void link_ports(void *fdt, const Node *from, int output, const Node *to,
                       int input)
{
    uint32_t out = qemu_fdt_alloc_phandle(fdt);
    uint32_t in = qemu_fdt_alloc_phandle(fdt);

    coresight_connect(from->device, MAX(output, 0), to->device, MAX(input, 0));
    add_endpoint(fdt, from, "out-ports", output, out, in);
    add_endpoint(fdt, to, "in-ports", input, in, out);
}

static void point_at_cpu(void *fdt, const char *path, int n)
{
    g_autofree char *cpu = g_strdup_printf("/cpus/cpu@%d", n);

    /* Old machine versions give a CPU no phandle. */
    if (!fdt_get_phandle(fdt, fdt_path_offset(fdt, cpu))) {
        qemu_fdt_setprop_cell(fdt, cpu, "phandle", qemu_fdt_alloc_phandle(fdt));
    }
    qemu_fdt_setprop_phandle(fdt, path, "cpu", cpu);
}

static Node add_etm(VirtMachineState *vms, int n)
{
    g_autofree char *name = g_strdup_printf("etm%d", n);
    DeviceState *dev = qdev_new(TYPE_CORESIGHT_ETM);
    Node node;

    object_property_set_link(OBJECT(dev), "cpu", OBJECT(qemu_get_cpu(n)),
                             &error_abort);
    node = add_component(vms, dev, name, "etm",
                         ETMS_OFFSET + n * CORESIGHT_PAGE_SIZE,
                         "arm,coresight-etm4x");
    point_at_cpu(MACHINE(vms)->fdt, node.path, n);
    return node;
}

static Node add_funnel(VirtMachineState *vms, int n, const Node *inputs,
                       int count)
{
    g_autofree char *name = g_strdup_printf("funnel%d", n);
    Node node = add_component(vms, qdev_new(TYPE_CORESIGHT_FUNNEL), name,
                              "funnel",
                              FUNNELS_OFFSET + n * CORESIGHT_PAGE_SIZE,
                              "arm,coresight-dynamic-funnel");

    for (int i = 0; i < count; i++) {
        link_ports(MACHINE(vms)->fdt, &inputs[i], -1, &node, i);
    }
    return node;
}

/* Add the ETMs and a tree of funnels that merges them. Returns its root. */
static Node add_sources(VirtMachineState *vms)
{
    int count = MACHINE(vms)->smp.cpus;
    g_autofree Node *rank = g_new(Node, count);
    int funnels = 0;

    for (int n = 0; n < count; n++) {
        rank[n] = add_etm(vms, n);
    }
    do {
        int merged = 0;

        for (int i = 0; i < count; i += CORESIGHT_FUNNEL_INPUTS) {
            rank[merged++] = add_funnel(vms, funnels++, &rank[i],
                                        MIN(count - i,
                                            CORESIGHT_FUNNEL_INPUTS));
        }
        count = merged;
    } while (count > 1);
    return rank[0];
}

static void create_etm_topology(VirtMachineState *vms)
{
    void *fdt = MACHINE(vms)->fdt;
    Node funnel = add_sources(vms);
    Node replicator = add_component(vms, qdev_new(TYPE_CORESIGHT_REPLICATOR),
                                    "replicator", "replicator",
                                    REPLICATOR_OFFSET,
                                    "arm,coresight-dynamic-replicator");
    Node etf = add_component(vms, qdev_new(TYPE_CORESIGHT_ETF), "etf", "etf",
                             ETF_OFFSET, "arm,coresight-tmc");
    Node etr = add_component(vms, qdev_new(TYPE_CORESIGHT_ETR), "etr", "etr",
                             ETR_OFFSET, "arm,coresight-tmc");

    qemu_fdt_setprop(fdt, etr.path, "arm,scatter-gather", NULL, 0);
    link_ports(fdt, &funnel, -1, &replicator, -1);
    link_ports(fdt, &replicator, 0, &etf, -1);
    link_ports(fdt, &replicator, 1, &etr, -1);
}

static void create_ete_topology(VirtMachineState *vms)
{
    void *fdt = MACHINE(vms)->fdt;

    for (int n = 0; n < MACHINE(vms)->smp.cpus; n++) {
        g_autofree char *path = g_strdup_printf("/ete-%d", n);

        qemu_fdt_add_subnode(fdt, path);
        qemu_fdt_setprop_string(fdt, path, "compatible",
                                "arm,embedded-trace-extension");
        point_at_cpu(fdt, path, n);
    }
    virt_add_ppi_device(vms, "trbe-interrupt", VIRT_TRBE_PPI, "/trbe",
                        "arm,trace-buffer-extension");
}

void virt_coresight_prepare_cpu(VirtMachineState *vms, CPUState *cpu)
{
    arm_add_trace_unit(ARM_CPU(cpu), vms->coresight);
}

void virt_coresight_create(VirtMachineState *vms)
{
    if (vms->coresight == ARM_TRACE_ETM) {
        vms->coresight_components = g_ptr_array_new();
        create_etm_topology(vms);
    } else if (vms->coresight == ARM_TRACE_ETE) {
        create_ete_topology(vms);
    }
}

static char *get_coresight(Object *obj, Error **errp)
{
    return g_strdup(kind_names[VIRT_MACHINE(obj)->coresight]);
}

static void set_coresight(Object *obj, const char *value, Error **errp)
{
    if (first_cpu) {
        error_setg(errp, "coresight can be set only at start-up");
        return;
    }
    for (int kind = 0; kind < ARRAY_SIZE(kind_names); kind++) {
        if (!strcmp(value, kind_names[kind])) {
            VIRT_MACHINE(obj)->coresight = kind;
            return;
        }
    }
    error_setg(errp, "Invalid coresight value '%s'", value);
    error_append_hint(errp, "Valid values are off, etm and ete.\n");
}

void virt_coresight_add_properties(ObjectClass *oc)
{
    object_class_property_add_str(oc, "coresight", get_coresight,
                                  set_coresight);
    object_class_property_set_description(oc, "coresight",
        "Add instruction trace. Valid values are off, etm (ETMv4 with shared "
        "sinks) and ete (ETE with TRBE)");
}
