/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Make, configure and free counting engines.
 */

#include "qemu/osdep.h"
#include "migration/vmstate.h"
#include "qapi/error.h"
#include "qemu/accel.h"
#include "qemu/memalign.h"
#include "system/qtest.h"
#include "system/tcg.h"
#include "internal.h"

static bool get_totals(Object *obj, Error **errp)
{
    return pmu_totals_always;
}

static void set_totals(Object *obj, bool value, Error **errp)
{
    if (first_cpu) {
        error_setg(errp, "pmu-totals can be set only at start-up");
        return;
    }
    pmu_totals_always = value;
}

void pmu_add_accel_properties(ObjectClass *oc)
{
    object_class_property_add_bool(oc, "pmu-totals", get_totals, set_totals);
    object_class_property_set_description(oc, "pmu-totals",
        "Keep query-pmu's totals counting even while the guest's PMU is idle");
}

bool pmu_engine_available(Error **errp)
{
    if (!tcg_enabled() && !qtest_enabled()) {
        error_setg(errp, "an emulated PMU or trace unit needs the TCG "
                   "accelerator, not %s", current_accel_name());
        return false;
    }
    return true;
}

static void make_logs(PMUEngine *e)
{
    e->branch_buffer = qemu_memalign(2 * PMU_LOG_BYTES, 2 * PMU_LOG_BYTES);
    e->branches = (PMUBranch *)(e->branch_buffer + PMU_LOG_BYTES) -
                  PMU_BRANCH_RECORDS;
    e->cpu->pmu.next_branch = e->branches;

    e->accesses = qemu_memalign(2 * PMU_LOG_BYTES, 2 * PMU_LOG_BYTES);
    e->cpu->pmu.next_access = e->first_undelivered = e->accesses;
}

bool pmu_engine_realize(CPUState *cpu, const PMUTarget *target, Error **errp)
{
    PMUEngine *e;

    if (!pmu_engine_available(errp)) {
        return false;
    }
    if (cpu->pmu.engine) {
        return true;
    }

    e = g_new0(PMUEngine, 1);
    e->cpu = cpu;
    e->target = target;
    cpu->pmu.engine = e;
    make_logs(e);
    pmu_engine_need(e, pmu_features_in_use(e));
    vmstate_register(NULL, cpu->cpu_index, &vmstate_pmu_engine, e);
    return true;
}

void pmu_engine_unrealize(CPUState *cpu)
{
    PMUEngine *e = cpu->pmu.engine;

    if (e) {
        vmstate_unregister(NULL, &vmstate_pmu_engine, e);
        cpu->tcg_cflags &= ~CF_PMU_MASK;
        memset(&cpu->pmu, 0, sizeof(cpu->pmu));
        pmu_model_release(e);
        qemu_vfree(e->branch_buffer);
        qemu_vfree(e->accesses);
        g_free(e);
    }
}
