/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Set up, reseed, query and migrate a repeatable machine.
 */

#include "qemu/osdep.h"
#include "accel/tcg/internal-common.h"
#include "exec/tb-flush.h"
#include "migration/vmstate.h"
#include "qapi/error.h"
#include "qapi/qapi-commands-pmu.h"
#include "qapi/visitor.h"
#include "qemu/error-report.h"
#include "qemu/guest-random.h"
#include "qemu/timer.h"
#include "system/cpu-timers.h"
#include "system/system.h"
#include "internal.h"

static bool check_start_up(Error **errp)
{
    if (first_cpu) {
        error_setg(errp, "this can be set only at start-up");
    }
    return !first_cpu;
}

static bool get_repeatable(Object *obj, Error **errp)
{
    return pmu_repeatable;
}

static void set_repeatable(Object *obj, bool value, Error **errp)
{
    if (check_start_up(errp)) {
        pmu_repeatable = value;
    }
}

static void set_seed(Object *obj, Visitor *v, const char *name, void *opaque,
                     Error **errp)
{
    if (check_start_up(errp)) {
        visit_type_uint32(v, name, &pmu_schedule_seed, errp);
    }
}

static void set_log(Object *obj, const char *path, Error **errp)
{
    if (check_start_up(errp)) {
        pmu_fingerprint_restart(path, errp);
    }
}

void pmu_repeatable_add_accel_properties(ObjectClass *oc)
{
    object_class_property_add_bool(oc, "repeatable", get_repeatable,
                                   set_repeatable);
    object_class_property_set_description(oc, "repeatable",
        "Take time from the guest's cycles, and run its vCPUs in turn");
    object_class_property_add(oc, "seed", "uint32", NULL, set_seed, NULL, NULL);
    object_class_property_set_description(oc, "seed",
        "Chooses a repeatable machine's schedule and random numbers");
    object_class_property_add_str(oc, "schedule-log", NULL, set_log);
    object_class_property_set_description(oc, "schedule-log",
        "Write a repeatable machine's turns and exceptions to this file");
}

/*
 * Empty QEMU's caches and reseed. The caches decide when the guest's TLB
 * misses, so they must be the same in a machine that has just been loaded and
 * in one that has run.
 */
static void restart_machine(CPUState *first, run_on_cpu_data unused)
{
    CPUState *cpu;

    tb_flush(first);
    CPU_FOREACH(cpu) {
        tlb_destroy(cpu);
        tlb_init(cpu);
        cpu->cflags_next_tb = -1;
    }
    qemu_guest_random_restart(pmu_schedule_seed ^ pmu_clock_read() << 32);
    pmu_schedule_restart();
}

static int schedule_post_load(void *opaque, int version_id)
{
    if (pmu_clock_now < 0 || pmu_clock_now > PMU_CLOCK_LIMIT) {
        return -EINVAL;
    }
    pmu_clock_follow(NULL, 0);
    async_run_on_cpu(first_cpu, restart_machine, RUN_ON_CPU_NULL);
    return 0;
}

/* This has the highest priority, as devices read the clock while they load. */
static const VMStateDescription vmstate_schedule = {
    .name = "pmu-schedule",
    .version_id = 1,
    .minimum_version_id = 1,
    .priority = MIG_PRI_MAX,
    .post_load = schedule_post_load,
    .fields = (const VMStateField[]) {
        {
            .name = "clock",
            .info = &vmstate_info_int64,
            .flags = VMS_SINGLE,
            .size = sizeof(pmu_clock_now),
        },
        VMSTATE_END_OF_LIST()
    },
};

static void check_cpus(Notifier *notifier, void *data)
{
    CPUState *cpu;

    CPU_FOREACH(cpu) {
        if (!cpu->pmu.engine) {
            error_report("repeatable=on takes its time from the exact PMU, "
                         "which CPU %d lacks", cpu->cpu_index);
            exit(EXIT_FAILURE);
        }
    }
}

bool pmu_repeatable_init(Error **errp)
{
    static Notifier machine_done = { .notify = check_cpus };

    if (icount_enabled()) {
        error_setg(errp, "repeatable=on has a clock of its own, and can't go "
                   "with -icount");
        return false;
    }
    if (rtc_clock != QEMU_CLOCK_VIRTUAL) {
        error_setg(errp, "repeatable=on needs -rtc base=DATE,clock=vm");
        return false;
    }
    qemu_guest_random_restart(pmu_schedule_seed);
    pmu_schedule_init();
    qemu_add_machine_init_done_notifier(&machine_done);
    vmstate_register(NULL, 0, &vmstate_schedule, &pmu_clock_now);
    return true;
}

typedef struct Request {
    const char *log;
    uint32_t seed;
    uint8_t gigahertz;
    const uint32_t *date;   /* or NULL */
    ScheduleInfo *info;
    Error **errp;
} Request;

/* Run @fn between two slices, where its effect doesn't depend on the host. */
static void run_between_slices(run_on_cpu_func fn, Request *request)
{
    if (pmu_repeatable) {
        run_on_cpu(first_cpu, fn, RUN_ON_CPU_HOST_PTR(request));
    } else {
        error_setg(request->errp, "this needs -accel tcg,repeatable=on");
    }
}

static void reseed(CPUState *cpu, run_on_cpu_data data)
{
    Request *request = data.host_ptr;

    if (pmu_fingerprint_restart(request->log, request->errp)) {
        pmu_schedule_seed = request->seed;
        pmu_clock_cycles_per_ns = request->gigahertz;
        restart_machine(cpu, RUN_ON_CPU_NULL);
        pmu_schedule_shift_phase();
        if (request->date) {
            pmu_clock_set_date(*request->date);
        }
    }
}

void qmp_restart_schedule(uint32_t seed, const char *log, bool has_date,
                          uint32_t date, bool has_gigahertz, uint8_t gigahertz,
                          Error **errp)
{
    if (has_gigahertz && !gigahertz) {
        error_setg(errp, "gigahertz must be at least 1");
        return;
    }
    run_between_slices(reseed, &(Request) {
        .log = log, .seed = seed, .gigahertz = has_gigahertz ? gigahertz : 1,
        .date = has_date ? &date : NULL, .errp = errp
    });
}

static void read_schedule_info(CPUState *cpu, run_on_cpu_data data)
{
    Request *request = data.host_ptr;
    uint64_t fingerprint;

    if (pmu_fingerprint_read(&fingerprint, request->errp)) {
        request->info = g_new(ScheduleInfo, 1);
        *request->info = (ScheduleInfo) {
            .seed = pmu_schedule_seed,
            .date = pmu_clock_date(),
            .fingerprint = g_strdup_printf("%016" PRIx64, fingerprint),
        };
    }
}

ScheduleInfo *qmp_query_schedule(Error **errp)
{
    Request request = { .errp = errp };

    run_between_slices(read_schedule_info, &request);
    return request.info;
}

static void start_sleeping(CPUState *cpu, run_on_cpu_data unused)
{
    pmu_schedule_pace();
}

void qmp_pace_schedule(Error **errp)
{
    run_between_slices(start_sleeping, &(Request) { .errp = errp });
}
