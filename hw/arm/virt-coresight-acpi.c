/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The virt machine's CoreSight devices in the DSDT. See "ACPI for CoreSight"
 * (Arm DEN 0067).
 */

#include "qemu/osdep.h"
#include "hw/arm/virt-coresight.h"
#include "hw/coresight/component.h"

#define UUID_PROPERTIES "DAFFD814-6EBA-4D8C-8A91-BC9BBF4AA301"
#define UUID_GRAPHS     "AB02A46B-74C7-45A2-BD68-F7D344EF2153"
#define UUID_CORESIGHT  "3ECBC8B6-1D0E-4FB3-8107-E627F805C6CD"

#define HID_TRACE_UNIT  "ARMHC500"
#define HID_FUNNEL      "ARMHC9FF"
#define HID_REPLICATOR  "ARMHC98D"
#define HID_TMC         "ARMHC97C"

/* ACPI ties a trace unit to a CPU by making it a child of the CPU's device. */
#define TRACE_UNIT_PATH "\\_SB.C%03X.ETM0"

static bool is_a(CoreSightComponent *c, const char *type)
{
    return object_dynamic_cast(OBJECT(c), type);
}

static const char *hid_of(CoreSightComponent *c)
{
    if (is_a(c, TYPE_CORESIGHT_ETM)) {
        return HID_TRACE_UNIT;
    }
    if (is_a(c, TYPE_CORESIGHT_FUNNEL)) {
        return HID_FUNNEL;
    }
    return is_a(c, TYPE_CORESIGHT_REPLICATOR) ? HID_REPLICATOR : HID_TMC;
}

/* The ETMs come first in @all, so an ETM's index is the number of its CPU. */
static char *path_of(GPtrArray *all, CoreSightComponent *c)
{
    guint index = 0;

    g_ptr_array_find(all, c, &index);
    return is_a(c, TYPE_CORESIGHT_ETM) ? g_strdup_printf(TRACE_UNIT_PATH, index)
                                       : g_strdup_printf("\\_SB.T%03X", index);
}

static Aml *package_of(Aml **elements, unsigned count)
{
    Aml *package = aml_package(count);

    for (unsigned i = 0; i < count; i++) {
        aml_append(package, elements[i]);
    }
    return package;
}

typedef Aml *AmlArray[];

#define PACKAGE(...) \
    package_of((AmlArray) { __VA_ARGS__ }, \
               sizeof((AmlArray) { __VA_ARGS__ }) / sizeof(Aml *))

static Aml *link_to(GPtrArray *all, unsigned port, CoreSightComponent *peer,
                    unsigned peer_port, bool is_output)
{
    g_autofree char *path = path_of(all, peer);

    return PACKAGE(aml_int(port), aml_int(peer_port), aml_name("%s", path),
                   aml_int(is_output));
}

static Aml *graph_of(GPtrArray *all, CoreSightComponent *c)
{
    Aml *elements[3 + CORESIGHT_FUNNEL_INPUTS + CORESIGHT_MAX_OUTPUTS] = {
        aml_int(0), aml_touuid(UUID_CORESIGHT)
    };
    Aml **links = &elements[3];
    unsigned count = 0;

    for (guint i = 0; i < all->len; i++) {
        CoreSightComponent *from = all->pdata[i];

        for (unsigned output = 0; output < CORESIGHT_MAX_OUTPUTS; output++) {
            CoreSightComponent *to = from->outputs[output].peer;
            unsigned input = from->outputs[output].port;

            if (to == c) {
                links[count++] = link_to(all, input, from, output, false);
            } else if (to && from == c) {
                links[count++] = link_to(all, output, to, input, true);
            }
        }
    }
    elements[2] = aml_int(count);
    return package_of(elements, 3 + count);
}

static Aml *new_device(const char *path, const char *hid, unsigned uid)
{
    Aml *device = aml_device("%s", path);

    aml_append(device, aml_name_decl("_HID", aml_string("%s", hid)));
    aml_append(device, aml_name_decl("_UID", aml_int(uid)));
    return device;
}

static Aml *build_component(GPtrArray *all, guint index)
{
    CoreSightComponent *c = all->pdata[index];
    g_autofree char *path = path_of(all, c);
    Aml *device = new_device(path, hid_of(c), index);
    Aml *resources = aml_resource_template();
    /* Revision 0, and one graph */
    Aml *data[4] = {
        aml_touuid(UUID_GRAPHS),
        PACKAGE(aml_int(0), aml_int(1), graph_of(all, c)),
    };
    unsigned count = 2;

    aml_append(resources, aml_memory32_fixed(SYS_BUS_DEVICE(c)->mmio[0].addr,
                                             CORESIGHT_PAGE_SIZE,
                                             AML_READ_WRITE));
    aml_append(device, aml_name_decl("_CRS", resources));
    if (is_a(c, TYPE_CORESIGHT_ETR)) {
        aml_append(device, aml_name_decl("_CCA", aml_int(1)));
        data[count++] = aml_touuid(UUID_PROPERTIES);
        data[count++] = PACKAGE(PACKAGE(aml_string("arm,scatter-gather"),
                                        aml_int(1)));
    }
    aml_append(device, aml_name_decl("_DSD", package_of(data, count)));
    return device;
}

void virt_coresight_add_to_dsdt(VirtMachineState *vms, Aml *scope)
{
    GPtrArray *all = vms->coresight_components;

    if (vms->coresight == ARM_TRACE_ETM) {
        for (guint i = 0; i < all->len; i++) {
            aml_append(scope, build_component(all, i));
        }
    } else if (vms->coresight == ARM_TRACE_ETE) {
        for (unsigned n = 0; n < MACHINE(vms)->smp.cpus; n++) {
            g_autofree char *path = g_strdup_printf(TRACE_UNIT_PATH, n);

            aml_append(scope, new_device(path, HID_TRACE_UNIT, n));
        }
    }
}
