/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The monitor commands query-pmu and "info pmu".
 */

#include "qemu/osdep.h"
#include "monitor/hmp.h"
#include "monitor/monitor.h"
#include "qapi/qapi-commands-pmu.h"
#include "qapi/util.h"
#include "internal.h"

void pmu_info_add_counter(PmuInfo *info, const char *name, uint64_t control,
                          uint64_t value, bool running)
{
    PmuCounterInfoList **tail = &info->counters;
    PmuCounterInfo *counter = g_new0(PmuCounterInfo, 1);

    counter->name = g_strdup(name);
    counter->control = control;
    counter->value = value;
    counter->running = running;
    while (*tail) {
        tail = &(*tail)->next;
    }
    QAPI_LIST_APPEND(tail, counter);
}

static void query_on_vcpu(CPUState *cpu, run_on_cpu_data data)
{
    const PMUEngine *e = cpu->pmu.engine;
    PmuInfoList ***cpus_tail = data.host_ptr;
    PmuInfo *info = g_new0(PmuInfo, 1);
    PmuTotalsList **tail = &info->totals;

    info->cpu_index = cpu->cpu_index;
    info->counting = cpu->tcg_cflags & CF_PMU_COUNT;
    for (int level = 0; level < PMU_LEVELS; level++) {
        if (e->target->level_names[level]) {
            PmuTotals *totals = g_new0(PmuTotals, 1);
            unsigned mask = BIT(level);

            totals->level = g_strdup(e->target->level_names[level]);
            totals->cycles = pmu_engine_total(cpu, PMU_EVENT_CYCLES, mask);
            totals->instructions = pmu_engine_total(cpu, PMU_EVENT_INSNS, mask);
            totals->branches = pmu_engine_total(cpu, PMU_EVENT_BRANCHES, mask);
            totals->taken_branches = pmu_engine_total(cpu, PMU_EVENT_TAKEN,
                                                      mask);
            QAPI_LIST_APPEND(tail, totals);
        }
    }
    if (e->target->query) {
        e->target->query(cpu, info);
    }
    QAPI_LIST_APPEND(*cpus_tail, info);
}

PmuInfoList *qmp_query_pmu(Error **errp)
{
    PmuInfoList *list = NULL, **tail = &list;

    pmu_run_on_each_vcpu(query_on_vcpu, RUN_ON_CPU_HOST_PTR(&tail));
    return list;
}

static void print_cpu(Monitor *mon, const PmuInfo *info)
{
    monitor_printf(mon, "CPU #%" PRId64 ": %s\n", info->cpu_index,
                   info->counting ? "counting" : "idle");
    monitor_printf(mon, "  %-12s %16s %16s %16s %16s\n", "level",
                   "cycles", "instructions", "branches", "taken-branches");
    for (PmuTotalsList *t = info->totals; t; t = t->next) {
        monitor_printf(mon, "  %-12s %16" PRIu64 " %16" PRIu64 " %16" PRIu64
                       " %16" PRIu64 "\n", t->value->level, t->value->cycles,
                       t->value->instructions, t->value->branches,
                       t->value->taken_branches);
    }
    for (PmuCounterInfoList *c = info->counters; c; c = c->next) {
        monitor_printf(mon, "  %-12s control 0x%016" PRIx64 " value 0x%016"
                       PRIx64 " %s\n", c->value->name, c->value->control,
                       c->value->value,
                       c->value->running ? "running" : "stopped");
    }
}

void hmp_info_pmu(Monitor *mon, const QDict *qdict)
{
    g_autoptr(PmuInfoList) list = qmp_query_pmu(NULL);

    if (!list) {
        monitor_printf(mon, "No CPU has an emulated PMU\n");
    }
    for (PmuInfoList *cpu = list; cpu; cpu = cpu->next) {
        print_cpu(mon, cpu->value);
    }
}
