/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The pmu-faults device: one place to ask for faults in any of the emulated
 * performance hardware. It models no real device, and the guest can't see it.
 * docs/faults.md is its manual.
 */

#include "qemu/osdep.h"
#include "accel/pmu/engine.h"
#include "accel/pmu/faults.h"
#include "hw/qdev-core.h"
#include "migration/vmstate.h"
#include "qapi/error.h"
#include "qapi/visitor.h"

#define TYPE_PMU_FAULTS_DEVICE "pmu-faults"
OBJECT_DECLARE_SIMPLE_TYPE(PMUFaultsState, PMU_FAULTS_DEVICE)

struct PMUFaultsState {
    DeviceState parent_obj;

    uint32_t settings[PMU_FAULTS];
};

typedef struct FaultInfo {
    const char *name;
    uint32_t max;   /* a maximum of 1 makes the property a boolean */
    const char *description;
} FaultInfo;

static const FaultInfo fault_info[PMU_FAULTS] = {
#define PMU_FAULT(id, ...) { __VA_ARGS__ }
#include "accel/pmu/faults.h.inc"
};

static bool visit_setting(Visitor *v, const FaultInfo *info, int64_t *value,
                          Error **errp)
{
    bool on = *value;

    if (info->max > 1) {
        return visit_type_int64(v, info->name, value, errp);
    }
    if (!visit_type_bool(v, info->name, &on, errp)) {
        return false;
    }
    *value = on;
    return true;
}

static void get_setting(Object *obj, Visitor *v, const char *name, void *opaque,
                        Error **errp)
{
    const FaultInfo *info = opaque;
    int64_t value = PMU_FAULTS_DEVICE(obj)->settings[info - fault_info];

    visit_setting(v, info, &value, errp);
}

static void set_setting(Object *obj, Visitor *v, const char *name, void *opaque,
                        Error **errp)
{
    PMUFaultsState *s = PMU_FAULTS_DEVICE(obj);
    const FaultInfo *info = opaque;
    int64_t value = 0;

    if (!visit_setting(v, info, &value, errp)) {
        return;
    }
    if (value < 0 || value > info->max) {
        error_setg(errp, "%s must be from 0 to %" PRIu32, name, info->max);
        return;
    }
    qatomic_set(&s->settings[info - fault_info], value);
    if (s->settings == pmu_fault_settings) {
        pmu_faults_changed(info - fault_info);
    }
}

static void faults_realize(DeviceState *dev, Error **errp)
{
    if (pmu_fault_settings) {
        error_setg(errp, "a machine has only one pmu-faults device");
    } else if (pmu_engine_available(errp)) {
        pmu_fault_settings = PMU_FAULTS_DEVICE(dev)->settings;
        pmu_faults_changed(PMU_FAULT_SEED);
    }
}

static int faults_post_load(void *opaque, int version_id)
{
    pmu_faults_loaded();
    return 0;
}

static const VMStateDescription vmstate_faults = {
    .name = TYPE_PMU_FAULTS_DEVICE,
    .version_id = 1,
    .minimum_version_id = 1,
    .post_load = faults_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT32_SUB_ARRAY(settings, PMUFaultsState, 0,
                                 PMU_STORED_FAULTS),
        VMSTATE_END_OF_LIST()
    },
};

static void faults_class_init(ObjectClass *oc, void *data)
{
    DeviceClass *dc = DEVICE_CLASS(oc);

    dc->desc = "Faults in the emulated performance hardware";
    dc->realize = faults_realize;
    dc->vmsd = &vmstate_faults;
    dc->hotpluggable = false;
    set_bit(DEVICE_CATEGORY_MISC, dc->categories);
    for (const FaultInfo *f = fault_info; f < fault_info + PMU_FAULTS; f++) {
        object_class_property_add(oc, f->name, f->max > 1 ? "uint32" : "bool",
                                  get_setting, set_setting, NULL, (void *)f);
        object_class_property_set_description(oc, f->name, f->description);
    }
}

static const TypeInfo faults_types[] = {
    {
        .name = TYPE_PMU_FAULTS_DEVICE,
        .parent = TYPE_DEVICE,
        .instance_size = sizeof(PMUFaultsState),
        .class_init = faults_class_init,
    },
};

DEFINE_TYPES(faults_types)
