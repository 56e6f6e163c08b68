/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Make, configure and free counting engines.
 */

#include "qemu/osdep.h"
#include "migration/vmstate.h"
#include "qapi/error.h"
#include "qemu/accel.h"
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
    pmu_branch_log_init(e);
    if (pmu_totals_always) {
        pmu_engine_need_cflags(e, pmu_cflags_for(PMU_EVENT_BRANCHES));
    }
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
        g_free(e->log);
        g_free(e);
    }
}
