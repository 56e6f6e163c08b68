/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * PowerNV In-Memory Collection: a hardware thread's counters. "Posting" adds
 * their increments to the totals in the thread's, core's and chip's pages. All
 * of this code runs on that thread's vCPU.
 *
 * A thread posts periodically, as hardware does, and before it sleeps. The
 * driver reads the totals with plain loads. To make those exact, a thread keeps
 * the counters' pages out of its TLB, and posts at each TLB miss on them.
 *
 * Linux's priority hints make a thread leave the execution loop at every
 * system call, so leaving and entering it must stay cheap.
 */

#include "qemu/osdep.h"
#include "pnv_imc_internal.h"
#include "accel/pmu/faults.h"
#include "exec/cputlb.h"
#include "target/ppc/pmu-engine.h"
#include "trace.h"

#define LDBAR_ACCUMULATE    PPC_BIT(0)
#define LDBAR_TRACE         PPC_BIT(1)

/* A thread's part of what a collector sums. */
typedef struct Share {
    PowerPCCPU *cpu;
    PnvImcCollector *collector;
    unsigned changes_seen;
    bool running;
    hwaddr watched;
    PMUCounter counters[IMC_MAX_EVENTS];
    uint64_t posted[IMC_MAX_EVENTS];
    uint64_t held[IMC_MAX_EVENTS];  /* withheld by the imc-stall fault */
} Share;

struct PnvImcThread {
    PPCThreadMonitor monitor;
    PowerPCCPU *cpu;
    Share core;
    Share nest;
    PnvImcArea page;
    hwaddr watched;
    /*
     * Siblings access these atomically. A settled thread has nothing to post.
     */
    bool settled;
    bool post_requested;
    /* The collector whose threads this one last asked to post, and when */
    const PnvImcCollector *asked;
    uint64_t cycle_asked;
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
    share->cpu = cpu;
    share->collector = collector;
    for (unsigned i = 0; i < IMC_MAX_EVENTS; i++) {
        pmu_counter_init(&share->counters[i], CPU(cpu), NULL, NULL);
    }
    g_ptr_array_add(collector->cpus, CPU(cpu));
}

static void share_select(Share *share)
{
    const PnvImcEventList *list = share->collector->list;
    bool is_idle = !(share->cpu->env.spr[SPR_CTRL] & CTRL_RUN);

    for (unsigned i = 0; i < list->count; i++) {
        unsigned levels = list->events[i]->levels;
        bool runs = share->running &&
                    !(is_idle && (levels & IMC_NEEDS_RUN_LATCH));

        pmu_counter_select(&share->counters[i],
                           pnv_imc_event_sources(list->events[i]),
                           runs ? levels & PMU_ALL_LEVELS : 0);
    }
}

static void share_set_running(Share *share, bool running)
{
    if (running != share->running) {
        share->running = running;
        share_select(share);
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
        share->held[i] += deltas[i];
    }
    if (pmu_fault(PMU_FAULT_IMC_STALL)) {
        /* The thread's page may change tasks in a stall, so drop its part. */
        return;
    }
    pnv_imc_collector_add(share->collector, share->held);
    memset(share->held, 0, count * sizeof(*share->held));
    if (own_page) {
        pnv_imc_area_add(own_page, deltas, count);
    }
}

static void share_reset(Share *share)
{
    share_set_running(share, false);
    share->watched = IMC_NOWHERE;
    for (unsigned i = 0; i < share->collector->list->count; i++) {
        pmu_counter_write(&share->counters[i], 0);
        share->posted[i] = share->held[i] = 0;
    }
}

static void share_query(const Share *share, uint64_t control, PmuInfo *info)
{
    const PnvImcEventList *list = share->collector->list;

    for (unsigned i = 0; i < list->count; i++) {
        g_autofree char *name = g_strconcat(list->prefix, list->events[i]->name,
                                            NULL);

        if (pnv_imc_event_sources(list->events[i])) {
            pmu_info_add_counter(info, name, control,
                                 pmu_counter_read(&share->counters[i]),
                                 share->running);
        }
    }
}

static void post_counts(PnvImcThread *thread)
{
    share_post(&thread->core, &thread->page);
    share_post(&thread->nest, NULL);
}

static void interval_ended(PMUCounter *clock, void *opaque)
{
    PnvImcThread *thread = opaque;

    post_counts(thread);
    pmu_counter_set_alarm(clock, thread->interval);
}

/* The caller must have posted all counts first. */
static void set_running(PnvImcThread *thread, bool core, bool nest)
{
    share_set_running(&thread->core, core);
    share_set_running(&thread->nest, nest);
    pnv_imc_tracer_set_running(thread->tracer, core);
    pmu_counter_select(&thread->posting_clock,
                       core || nest ? PMU_EVENT_RUN_CYCLES : 0, PMU_ALL_LEVELS);
}

static void follow_collectors(PnvImcThread *thread)
{
    set_running(thread, qatomic_read(&thread->core.collector->running),
                qatomic_read(&thread->nest.collector->running));
}

static void watch_page(PnvImcThread *thread, hwaddr *watched, hwaddr page)
{
    if (*watched != page) {
        *watched = page;
        tlb_flush(CPU(thread->cpu));
    }
}

static void thread_suspend(PPCThreadMonitor *monitor)
{
    PnvImcThread *thread = thread_of(monitor);

    if (CPU(thread->cpu)->halted) {
        post_counts(thread);
        qatomic_store_release(&thread->settled, true);
    }
}

static bool share_changed(Share *share)
{
    unsigned seen = share->changes_seen;

    share->changes_seen = qatomic_load_acquire(&share->collector->changes);
    return share->changes_seen != seen;
}

static void thread_resume(PPCThreadMonitor *monitor)
{
    PnvImcThread *thread = thread_of(monitor);
    bool core_changed = share_changed(&thread->core);
    bool nest_changed = share_changed(&thread->nest);

    qatomic_set(&thread->settled, false);
    if (qatomic_read(&thread->post_requested)) {
        post_counts(thread);
        qatomic_store_release(&thread->post_requested, false);
    }
    if (core_changed || nest_changed) {
        post_counts(thread);
        follow_collectors(thread);
        watch_page(thread, &thread->core.watched,
                   pnv_imc_collector_base(thread->core.collector));
        watch_page(thread, &thread->nest.watched,
                   pnv_imc_collector_base(thread->nest.collector));
    }
}

static void ask_to_post(PnvImcThread *sibling)
{
    if (qemu_cpu_is_self(CPU(sibling->cpu))) {
        /* The sibling runs on this host thread, so it can't be executing. */
        post_counts(sibling);
    } else {
        qatomic_set_mb(&sibling->post_requested, true);
        cpu_exit(CPU(sibling->cpu));
    }
}

/*
 * Ask all of @collector's threads to post. Returns whether they have done so
 * since the current load was first attempted.
 */
static bool request_posts(PnvImcThread *thread, PnvImcCollector *collector)
{
    uint64_t cycle = pmu_counter_read(&thread->posting_clock);
    bool is_retry = collector == thread->asked && cycle == thread->cycle_asked;
    bool complete = true;

    thread->asked = collector;
    thread->cycle_asked = cycle;
    for (unsigned i = 0; i < collector->cpus->len; i++) {
        PowerPCCPU *cpu = g_ptr_array_index(collector->cpus, i);
        PnvImcThread *sibling = thread_of(cpu->monitor);

        if (qatomic_load_acquire(&sibling->settled)) {
            continue;
        }
        if (!is_retry) {
            ask_to_post(sibling);
        }
        complete &= sibling == thread || qatomic_read(&CPU(cpu)->stopped) ||
                    !qatomic_load_acquire(&sibling->post_requested);
    }
    return complete;
}

static bool thread_watches(PPCThreadMonitor *monitor, hwaddr page, bool load,
                           uintptr_t retaddr)
{
    PnvImcThread *thread = thread_of(monitor);
    Share *share = NULL;

    if (page == thread->core.watched) {
        share = &thread->core;
    } else if (page == thread->nest.watched) {
        share = &thread->nest;
    }

    if (!share && page != thread->watched) {
        return false;
    }
    post_counts(thread);
    if (!load || !share || !share->running ||
        request_posts(thread, share->collector)) {
        return true;
    }
    if (retaddr && !cpu_in_exclusive_context(CPU(thread->cpu))) {
        /* Retry the load. Leaving the loop lets this thread serve requests. */
        g_thread_yield();
        cpu_loop_exit_restore(CPU(thread->cpu), retaddr);
    }
    return true;
}

static void store_ldbar(PPCThreadMonitor *monitor, uint64_t value)
{
    PnvImcThread *thread = thread_of(monitor);
    hwaddr base = value & IMC_ADDRESS_MASK;

    trace_pnv_imc_ldbar(CPU(thread->cpu)->cpu_index, value);
    post_counts(thread);
    pnv_imc_area_unmap(&thread->page);
    if (value & LDBAR_TRACE) {
        pnv_imc_tracer_open(thread->tracer, base);
    } else {
        pnv_imc_tracer_close(thread->tracer);
        if (value & LDBAR_ACCUMULATE) {
            pnv_imc_area_map_events(&thread->page, "LDBAR", base,
                                    &pnv_imc_core_events);
            /* Watch it even after LDBAR is cleared, to save TLB flushes. */
            watch_page(thread, &thread->watched, base);
        }
    }
    follow_collectors(thread);
}

static void store_ctrl(PPCThreadMonitor *monitor)
{
    Share *core = &thread_of(monitor)->core;

    if (core->running) {
        share_select(core);
    }
}

static void thread_query(PPCThreadMonitor *monitor, PmuInfo *info)
{
    PnvImcThread *thread = thread_of(monitor);

    share_query(&thread->core, thread->cpu->env.spr[SPR_LDBAR], info);
    share_query(&thread->nest, 0, info);
}

static const PPCThreadMonitorOps monitor_ops = {
    .store_ldbar = store_ldbar,
    .store_ctrl = store_ctrl,
    .resume = thread_resume,
    .suspend = thread_suspend,
    .watches = thread_watches,
    .query = thread_query,
};

void pnv_imc_thread_reset(PnvImcThread *thread)
{
    set_running(thread, false, false);
    share_reset(&thread->core);
    share_reset(&thread->nest);
    pnv_imc_area_unmap(&thread->page);
    thread->watched = IMC_NOWHERE;
    thread->asked = NULL;
    qatomic_set(&thread->settled, true);
    pnv_imc_tracer_reset(thread->tracer);
    pmu_counter_set_alarm(&thread->posting_clock, thread->interval);
}

static const VMStateDescription vmstate_share = {
    .name = "pnv-imc-share",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT32(changes_seen, Share),
        VMSTATE_BOOL(running, Share),
        VMSTATE_UINT64(watched, Share),
        VMSTATE_PMU_COUNTER_ARRAY(counters, Share, IMC_MAX_EVENTS),
        VMSTATE_UINT64_ARRAY(posted, Share, IMC_MAX_EVENTS),
        VMSTATE_UINT64_ARRAY(held, Share, IMC_MAX_EVENTS),
        VMSTATE_END_OF_LIST()
    },
};

static int thread_post_load(void *opaque, int version_id)
{
    PnvImcThread *thread = opaque;

    share_select(&thread->core);
    share_select(&thread->nest);
    set_running(thread, thread->core.running, thread->nest.running);
    /* A load that was waiting for the siblings' posts asks them again. */
    thread->asked = NULL;
    return 0;
}

static const VMStateDescription vmstate_thread = {
    .name = "pnv-imc-thread",
    .version_id = 1,
    .minimum_version_id = 1,
    .post_load = thread_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_STRUCT(core, PnvImcThread, 1, vmstate_share, Share),
        VMSTATE_STRUCT(nest, PnvImcThread, 1, vmstate_share, Share),
        VMSTATE_STRUCT(page, PnvImcThread, 1, vmstate_pnv_imc_area, PnvImcArea),
        VMSTATE_UINT64(watched, PnvImcThread),
        VMSTATE_BOOL(settled, PnvImcThread),
        VMSTATE_PMU_COUNTER(posting_clock, PnvImcThread),
        VMSTATE_END_OF_LIST()
    },
};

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
    vmstate_register(NULL, CPU(cpu)->cpu_index, &vmstate_thread, thread);
    return g_steal_pointer(&thread);
}
