/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * PowerNV In-Memory Collection: what a hardware thread counts and posts, to
 * its own page, its core's and its chip's. All of this runs on that thread.
 *
 * The driver reads counters with plain loads, which we can't see. But it runs
 * in the kernel, after an interrupt or an LDBAR write, so a thread posts at
 * those, when it sleeps, and periodically as hardware does.
 */

#include "qemu/osdep.h"
#include "pnv_imc_internal.h"
#include "target/ppc/pmu-engine.h"
#include "trace.h"

#define LDBAR_ACCUMULATE    PPC_BIT(0)
#define LDBAR_TRACE         PPC_BIT(1)

/* A thread's part of what a collector sums. */
typedef struct Share {
    PnvImcCollector *collector;
    bool running;
    PMUCounter counters[IMC_MAX_EVENTS];
    uint64_t posted[IMC_MAX_EVENTS];
} Share;

struct PnvImcThread {
    PPCThreadMonitor monitor;
    PowerPCCPU *cpu;
    Share core;
    Share nest;
    PnvImcArea page;
    PnvImcTracer *tracer;
    PMUCounter posting_clock;
    uint64_t interval;
};

static PnvImcThread *thread_of(PPCThreadMonitor *monitor)
{
    return container_of(monitor, PnvImcThread, monitor);
}

static void share_init(Share *share, PowerPCCPU *cpu,
                       PnvImcCollector *collector)
{
    share->collector = collector;
    for (unsigned i = 0; i < collector->list->count; i++) {
        pmu_counter_init(&share->counters[i], CPU(cpu), NULL, NULL);
    }
    g_ptr_array_add(collector->cpus, CPU(cpu));
}

static void share_set_running(Share *share, bool running)
{
    const PnvImcEventList *list = share->collector->list;

    if (running == share->running) {
        return;
    }
    share->running = running;
    for (unsigned i = 0; i < list->count; i++) {
        pmu_counter_select(&share->counters[i], list->events[i].sources,
                           running ? list->events[i].levels : 0);
    }
}

static void share_post(Share *share, PnvImcArea *own_page)
{
    unsigned count = share->collector->list->count;
    uint64_t deltas[IMC_MAX_EVENTS];

    if (!share->running) {
        return;
    }
    for (unsigned i = 0; i < count; i++) {
        deltas[i] = pmu_counter_read(&share->counters[i]) - share->posted[i];
        share->posted[i] += deltas[i];
    }
    pnv_imc_collector_add(share->collector, deltas);
    if (own_page) {
        pnv_imc_area_add(own_page, deltas, count);
    }
}

static void share_reset(Share *share)
{
    share_set_running(share, false);
    for (unsigned i = 0; i < share->collector->list->count; i++) {
        pmu_counter_write(&share->counters[i], 0);
        share->posted[i] = 0;
    }
}

static void share_query(const Share *share, uint64_t control, PmuInfo *info)
{
    const PnvImcEventList *list = share->collector->list;

    for (unsigned i = 0; i < list->count; i++) {
        g_autofree char *name = g_strconcat(list->prefix, list->events[i].name,
                                            NULL);

        pmu_info_add_counter(info, name, control,
                             pmu_counter_read(&share->counters[i]),
                             share->running);
    }
}

static void post(PPCThreadMonitor *monitor)
{
    PnvImcThread *thread = thread_of(monitor);

    share_post(&thread->core, &thread->page);
    share_post(&thread->nest, NULL);
}

static void interval_ended(PMUCounter *clock, void *opaque)
{
    PnvImcThread *thread = opaque;

    post(&thread->monitor);
    pmu_counter_set_alarm(clock, thread->interval);
}

/* Nothing may be left to post. */
static void set_running(PnvImcThread *thread, bool core, bool nest)
{
    share_set_running(&thread->core, core);
    share_set_running(&thread->nest, nest);
    pnv_imc_tracer_set_running(thread->tracer, core);
    pmu_counter_select(&thread->posting_clock,
                       core || nest ? PMU_EVENT_CYCLES : 0, PMU_ALL_LEVELS);
}

static void follow_collectors(PPCThreadMonitor *monitor)
{
    PnvImcThread *thread = thread_of(monitor);

    set_running(thread, qatomic_read(&thread->core.collector->running),
                qatomic_read(&thread->nest.collector->running));
}

static void store_ldbar(PPCThreadMonitor *monitor, uint64_t value)
{
    PnvImcThread *thread = thread_of(monitor);
    hwaddr base = value & IMC_ADDRESS_MASK;

    trace_pnv_imc_ldbar(CPU(thread->cpu)->cpu_index, value);
    post(monitor);
    pnv_imc_area_unmap(&thread->page);
    if (value & LDBAR_TRACE) {
        pnv_imc_tracer_open(thread->tracer, base);
    } else {
        pnv_imc_tracer_close(thread->tracer);
        if (value & LDBAR_ACCUMULATE) {
            pnv_imc_area_map_events(&thread->page, "LDBAR", base,
                                    &pnv_imc_core_events);
        }
    }
    follow_collectors(monitor);
}

static void query(PPCThreadMonitor *monitor, PmuInfo *info)
{
    PnvImcThread *thread = thread_of(monitor);

    share_query(&thread->core, thread->cpu->env.spr[SPR_LDBAR], info);
    share_query(&thread->nest, 0, info);
}

static const PPCThreadMonitorOps monitor_ops = {
    .store_ldbar = store_ldbar,
    .resume = follow_collectors,
    .post = post,
    .query = query,
};

void pnv_imc_thread_reset(PnvImcThread *thread)
{
    set_running(thread, false, false);
    share_reset(&thread->core);
    share_reset(&thread->nest);
    pnv_imc_area_unmap(&thread->page);
    pnv_imc_tracer_reset(thread->tracer);
    pmu_counter_set_alarm(&thread->posting_clock, thread->interval);
}

PnvImcThread *pnv_imc_thread_new(const PnvMachineState *pnv, PowerPCCPU *cpu,
                                 PnvImcCore *core, PnvImcNest *nest,
                                 Error **errp)
{
    g_autofree PnvImcThread *thread = g_new0(PnvImcThread, 1);

    thread->monitor.ops = &monitor_ops;
    if (!ppc_pmu_attach_monitor(cpu, &thread->monitor, errp)) {
        return NULL;
    }
    thread->cpu = cpu;
    thread->interval = pnv->imc_interval;
    thread->tracer = pnv_imc_tracer_new(cpu, core, pnv->imc_trace_tick);
    share_init(&thread->core, cpu, &core->collector);
    share_init(&thread->nest, cpu, &nest->collector);
    pmu_counter_init(&thread->posting_clock, CPU(cpu), interval_ended, thread);
    return g_steal_pointer(&thread);
}
