/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Make, configure and free counting engines.
 */

#include "qemu/osdep.h"
#include "hw/boards.h"
#include "migration/vmstate.h"
#include "qapi/error.h"
#include "qemu/accel.h"
#include "qemu/error-report.h"
#include "qemu/memalign.h"
#include "system/qtest.h"
#include "system/system.h"
#include "system/tcg.h"
#include "tcg/tcg.h"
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

static void write_profile(Notifier *notifier, void *data)
{
    if (!pmu_profile_write()) {
        error_report("cannot write pmu-profile: %s", strerror(errno));
    }
}

static void finish_journal(Notifier *notifier, void *data)
{
    if (!pmu_journal_finish()) {
        error_report("cannot write x-pmu-journal: %s", strerror(errno));
    }
}

/* Returns a descriptor, or -1. */
static int open_output(bool is_open, const char *property, const char *path,
                       Notifier *at_exit, Error **errp)
{
    int fd;

    if (first_cpu || is_open) {
        error_setg(errp, "%s can be set only once, at start-up", property);
        return -1;
    }
    if (TCG_TARGET_REG_BITS < 64) {
        error_setg(errp, "%s needs a 64-bit host", property);
        return -1;
    }
    fd = qemu_create(path, O_WRONLY | O_TRUNC, 0666, errp);
    if (fd >= 0) {
        qemu_add_exit_notifier(at_exit);
    }
    return fd;
}

static void set_profile(Object *obj, const char *path, Error **errp)
{
    static Notifier at_exit = { .notify = write_profile };
    int fd = open_output(pmu_profile_file, "pmu-profile", path, &at_exit, errp);

    if (fd >= 0) {
        pmu_profile_file = fdopen(fd, "w");
    }
}

static void set_journal(Object *obj, const char *path, Error **errp)
{
    static Notifier at_exit = { .notify = finish_journal };
    int fd = open_output(pmu_journal_fd >= 0, "x-pmu-journal", path, &at_exit,
                         errp);

    if (fd >= 0) {
        pmu_journal_fd = fd;
    }
}

static void set_journal_calls(Object *obj, bool value, Error **errp)
{
    pmu_journal_has_calls = value;
}

void pmu_add_accel_properties(ObjectClass *oc)
{
    object_class_property_add_bool(oc, "pmu-totals", get_totals, set_totals);
    object_class_property_set_description(oc, "pmu-totals",
        "Keep query-pmu's totals counting even while the guest's PMU is idle");
    object_class_property_add_str(oc, "pmu-profile", NULL, set_profile);
    object_class_property_set_description(oc, "pmu-profile",
        "At exit, write what ran while the guest's PMU counted to this file");
    object_class_property_add_str(oc, "x-pmu-journal", NULL, set_journal);
    object_class_property_set_description(oc, "x-pmu-journal",
        "Write each block that programs run while the guest's PMU counts");
    object_class_property_add_bool(oc, "x-pmu-journal-calls", NULL,
                                   set_journal_calls);
    object_class_property_set_description(oc, "x-pmu-journal-calls",
        "Put calls, returns and stack pointers in the journal");
    pmu_add_repeatable_properties(oc);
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
    e->branch_buffer = qemu_memalign(2 * PMU_LOG_BYTES, 2 * PMU_LOG_BYTES);
    e->branches = (PMUBranch *)(e->branch_buffer + PMU_LOG_BYTES) -
                  PMU_BRANCH_RECORDS;
    e->cpu->pmu.next_branch = e->first_unpredicted = e->branches;

    e->accesses = qemu_memalign(2 * PMU_LOG_BYTES, 2 * PMU_LOG_BYTES);
    e->cpu->pmu.next_access = e->first_undelivered = e->accesses;
    e->cpu->pmu.fetched_piece = UINT64_MAX;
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
    pmu_journal_init(e);
    pmu_profile_init(e);
    if (pmu_repeatable) {
        pmu_schedule_add_cpu(e);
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
        pmu_journal_free(e->journal);
        g_free(e->profile);
        g_free(e);
    }
}

/* The guest can unplug any CPU while this waits for one. */
void pmu_run_on_each_vcpu(run_on_cpu_func fn, run_on_cpu_data data)
{
    g_autoptr(GPtrArray) cpus = g_ptr_array_new_with_free_func(object_unref);
    CPUState *cpu;

    CPU_FOREACH(cpu) {
        g_ptr_array_add(cpus, object_ref(cpu));
    }
    for (unsigned i = 0; i < cpus->len; i++) {
        cpu = cpus->pdata[i];
        /* A thread does the work that was queued before it was told to end. */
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
