/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Make, configure and free counting engines.
 */

#include "qemu/osdep.h"
#include "hw/boards.h"
#include "qapi/error.h"
#include "qemu/accel.h"
#include "qemu/memalign.h"
#include "system/qtest.h"
#include "system/tcg.h"
#include "tcg/tcg.h"
#include "internal.h"

/* NULL unless the guest's time comes from the engines. */
static void (*add_cpu_to_clock)(CPUState *cpu);

void pmu_become_clock_source(void (*add_cpu)(CPUState *cpu))
{
    add_cpu_to_clock = add_cpu;
}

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

static const VMStateDescription vmstate_pmu_engine = {
    .name = "pmu-engine",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        {
            .name = "totals",
            .info = &vmstate_info_pmu_totals,
            .flags = VMS_SINGLE,
            .offset = offsetof(PMUEngine, carried),
            .size = sizeof_field(PMUEngine, carried),
        },
        VMSTATE_UINT64_SUB_ARRAY(fault_draws, PMUEngine, 0, PMU_STORED_FAULTS),
        VMSTATE_STRUCT(interrupt, PMUEngine, 0, vmstate_pmu_interrupt,
                       PMUInterrupt),
        VMSTATE_END_OF_LIST()
    },
};

static void make_logs(PMUEngine *e)
{
    e->branch_buffer = pmu_log_new_buffer();
    e->branches = (PMUBranch *)(e->branch_buffer + PMU_LOG_BYTES) -
                  PMU_BRANCH_RECORDS;
    e->cpu->pmu.next_branch = e->first_unpredicted = e->branches;

    e->accesses = pmu_log_new_buffer();
    e->cpu->pmu.next_access = e->first_undelivered = e->accesses;
    e->cpu->pmu.fetched_piece = UINT64_MAX;
}

static void pin(CPUState *cpu, const void *word, size_t size)
{
    tcg_pin(size == sizeof(uint64_t) ? TCG_TYPE_I64 : TCG_TYPE_I32,
            word - (void *)cpu_env(cpu));
}

/*
 * Each helper's call pays for these, so only the journal's blocks gain. A fifth
 * register would be missed more than it helps.
 */
static void pin_busy_words(CPUState *cpu, const PMUTarget *target)
{
    size_t size = 0;
    const void *pc = target->pc_register ? target->pc_register(cpu, &size)
                                         : NULL;

    pin(cpu, &cpu->pmu.next_entry, sizeof(void *));
    pin(cpu, &cpu->neg.pmu.insns[target->usual_user_level], sizeof(int32_t));
    if (pmu_model.version) {
        pin(cpu, &cpu->pmu.next_access, sizeof(void *));
        pin(cpu, &cpu->pmu.next_branch, sizeof(void *));
    } else if (size == sizeof(uint64_t)) {
        pin(cpu, pc, size);
    }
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
    e->max_cpus = current_machine->smp.max_cpus;
    cpu->pmu.engine = e;
    make_logs(e);
    pmu_interrupt_init(e);
    if (pmu_journal_ops) {
        e->journal = pmu_journal_ops->create(cpu, target);
        if (!phase_check(PHASE_MACHINE_READY)) {
            pin_busy_words(cpu, target);
        }
    }
    if (add_cpu_to_clock) {
        e->is_clock_source = true;
        add_cpu_to_clock(cpu);
    }
    pmu_engine_need(e, pmu_features_in_use(e));
    vmstate_register(NULL, cpu->cpu_index, &vmstate_pmu_engine, e);
    return true;
}

void pmu_engine_unrealize(CPUState *cpu)
{
    PMUEngine *e = cpu->pmu.engine;

    if (e) {
        vmstate_unregister(NULL, &vmstate_pmu_engine, e);
        cpu->tcg_cflags &= ~e->cflags;
        memset(&cpu->pmu, 0, sizeof(cpu->pmu));
        pmu_pace_free(e);
        pmu_model_release(e);
        pmu_pages_free(e);
        qemu_vfree(e->branch_buffer);
        qemu_vfree(e->accesses);
        if (e->journal) {
            pmu_journal_ops->destroy(e->journal);
        }
        g_free(e);
    }
}

/*
 * Hold references, since the guest can unplug any CPU while this waits for one.
 */
void pmu_run_on_each_vcpu(run_on_cpu_func fn, run_on_cpu_data data)
{
    g_autoptr(GPtrArray) cpus = g_ptr_array_new_with_free_func(object_unref);
    CPUState *cpu;

    CPU_FOREACH(cpu) {
        g_ptr_array_add(cpus, object_ref(cpu));
    }
    for (unsigned i = 0; i < cpus->len; i++) {
        cpu = cpus->pdata[i];
        /*
         * Skip a CPU that is being unplugged: its thread would never do the
         * work.
         */
        if (cpu->pmu.engine && !cpu->unplug) {
            run_on_cpu(cpu, fn, data);
        }
    }
}

static void restart_on_vcpu(CPUState *cpu, run_on_cpu_data changed)
{
    PMUEngine *e = cpu->pmu.engine;

    for (PMUFault fault = 0; fault < PMU_FAULTS; fault++) {
        if (changed.host_int == fault || changed.host_int == PMU_FAULT_SEED) {
            e->fault_draws[fault] = 0;
        }
    }
    if (!e->fault_draws[PMU_FAULT_IRQ_SPURIOUS]) {
        pmu_counter_cancel_alarm(&e->interrupt.spurious_clock);
    }
    pmu_interrupt_follow_faults(e);
}

void pmu_faults_changed(PMUFault fault)
{
    pmu_run_on_each_vcpu(restart_on_vcpu, RUN_ON_CPU_HOST_INT(fault));
}

void pmu_faults_loaded(void)
{
    CPUState *cpu;

    CPU_FOREACH(cpu) {
        if (cpu->pmu.engine) {
            pmu_interrupt_follow_faults(cpu->pmu.engine);
        }
    }
}
