/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The counting engine: tallies, and its part in the execution loop.
 */

#include "qemu/osdep.h"
#include "accel/tcg/internal-common.h"
#include "tcg/tcg.h"
#include "internal.h"
#include "trace.h"

/*
 * Drivers stop and start counters at every context switch, so a translation
 * flag is dropped only after this many instructions without a use.
 */
#define IDLE_SPELL (1 << 26)

bool pmu_totals_always;

uint64_t pmu_tally(const PMUEngine *e, uint64_t sources, unsigned levels)
{
    uint64_t sum = 0;

    FOR_EACH_BIT(source, sources) {
        FOR_EACH_BIT(level, levels) {
            sum += e->base[source][level] - *pmu_cell(e, source, level);
        }
    }
    return sum;
}

uint32_t pmu_cflags_for(uint64_t sources)
{
    return CF_PMU_COUNT |
           (sources & PMU_EVENT_BRANCHES ? CF_PMU_BRANCH : 0) |
           (sources & PMU_EVENT_BYTES ? CF_PMU_MEMORY : 0);
}

/* Have the next block's entry return to the loop, and so to the engine. */
void pmu_engine_mark_stale(PMUEngine *e)
{
    e->stale = true;
    e->cpu->pmu.active = true;
    qatomic_set(&e->cpu->neg.icount_decr.u16.high, -1);
}

void pmu_engine_need_cflags(PMUEngine *e, uint32_t cflags)
{
    e->spell_cflags |= cflags;
    if (cflags & ~e->cpu->tcg_cflags) {
        pmu_engine_mark_stale(e);
    }
}

static uint32_t cflags_in_use(const PMUEngine *e)
{
    uint32_t cflags = pmu_totals_always ? CF_PMU_COUNT | CF_PMU_BRANCH : 0;
    PMUCounter *counter;

    QLIST_FOREACH(counter, &e->running, running) {
        cflags |= pmu_cflags_for(counter->sources);
    }
    return cflags | (e->log_consumer ? CF_PMU_COUNT | CF_PMU_LOG : 0);
}

static bool update_cflags(PMUEngine *e)
{
    CPUState *cpu = e->cpu;
    uint64_t now = pmu_tally(e, PMU_EVENT_INSNS, PMU_ALL_LEVELS);
    uint32_t old = cpu->tcg_cflags & CF_PMU_MASK;
    uint32_t new = old | e->spell_cflags;

    if (now - e->spell_start >= IDLE_SPELL) {
        new = e->spell_cflags;
        e->spell_cflags = cflags_in_use(e);
        e->spell_start = now;
    }
    cpu->pmu.active = new;
    if (new == old) {
        return false;
    }

    trace_pmu_cflags(cpu->cpu_index, old, new);
    cpu->tcg_cflags ^= old ^ new;
    if (cpu->cflags_next_tb != -1) {
        cpu->cflags_next_tb ^= old ^ new;
    }
    return true;
}

static bool alarm_due(const CPUState *cpu, const PMUCounter *counter)
{
    return counter->alarm_set && ((counter->alarm_at_halt && cpu->halted) ||
                                  !pmu_counter_remaining(counter));
}

void pmu_engine_sync(CPUState *cpu)
{
    PMUEngine *e = cpu->pmu.engine;
    PMUCounter *counter = QLIST_FIRST(&e->running);

    while (counter) {
        if (alarm_due(cpu, counter)) {
            trace_pmu_alarm(cpu->cpu_index, counter->sources, counter->levels);
            counter->alarm_set = false;
            pmu_engine_mark_stale(e);
            counter->alarm_fn(counter, counter->opaque);
            /* That may have started or stopped any counter. */
            counter = QLIST_FIRST(&e->running);
        } else {
            counter = QLIST_NEXT(counter, running);
        }
    }
}

static bool needs_attention(const PMUEngine *e)
{
    const PMUBudget *budget = &e->cpu->neg.pmu;
    bool spent = e->stale || budget->trip < 0;

    for (int level = 0; level < PMU_LEVELS; level++) {
        spent |= budget->insns[level] <= e->floor[level];
    }
    return spent;
}

static bool __attribute__((noinline)) attend(PMUEngine *e)
{
    CPUState *cpu = e->cpu;
    int32_t block_insns = e->refused_insns;
    unsigned level = e->target->level(cpu);
    bool cflags_changed;

    if (cpu->pmu.log_left < 0) {
        pmu_branch_log_drain(cpu);
    }
    pmu_engine_sync(cpu);

    e->stale = false;
    e->refused_insns = 0;
    cflags_changed = update_cflags(e);
    pmu_share_budgets(e, level, block_insns);

    if (cpu->neg.pmu.insns[level] < block_insns) {
        /* An alarm is due inside the block: run only the part before it. */
        cpu->cflags_next_tb = (curr_cflags(cpu) & ~CF_COUNT_MASK) |
                              cpu->neg.pmu.insns[level];
    }
    return cflags_changed;
}

bool pmu_engine_poll(CPUState *cpu)
{
    return needs_attention(cpu->pmu.engine) && attend(cpu->pmu.engine);
}

void pmu_engine_leave(CPUState *cpu)
{
    pmu_branch_log_drain(cpu);
    if (cpu->halted || needs_attention(cpu->pmu.engine)) {
        pmu_engine_sync(cpu);
    }
}

void pmu_engine_block_refused(CPUState *cpu, const TranslationBlock *tb)
{
    PMUEngine *e = cpu->pmu.engine;
    bool short_of_budget = cpu->neg.pmu.insns[tb->pmu_level] < 0;

    pmu_engine_block_left(cpu, tb, tb->icount);
    if (short_of_budget) {
        e->refused_insns = tb->icount;
    }
    /* This also tells the loop that it wasn't icount that ran out. */
    if (short_of_budget || cpu->neg.pmu.trip < 0) {
        pmu_engine_mark_stale(e);
    }
}

void pmu_engine_add_at(CPUState *cpu, unsigned level, PMUSource source,
                       uint32_t n)
{
    int32_t *cell;

    /* Keep a total from growing while translated code doesn't add to it. */
    if (pmu_cflags_for(BIT_ULL(source)) & ~cpu->tcg_cflags) {
        return;
    }
    cell = pmu_cell(cpu->pmu.engine, source, level);
    *cell -= n;
    if (*cell < 0) {
        pmu_engine_mark_stale(cpu->pmu.engine);
    }
}

void pmu_engine_add(CPUState *cpu, PMUSource source, uint32_t n)
{
    if (cpu->tcg_cflags & CF_PMU_COUNT) {
        pmu_engine_add_at(cpu, cpu->pmu.engine->target->level(cpu), source, n);
    }
}

void pmu_engine_refund(CPUState *cpu, uintptr_t retaddr)
{
    TranslationBlock *tb;

    if ((cpu->tcg_cflags & CF_PMU_COUNT) &&
        in_code_gen_buffer((const void *)(retaddr - tcg_splitwx_diff))) {
        tb = tcg_tb_lookup(retaddr);
        if (tb) {
            pmu_engine_block_left(cpu, tb, MAX(tb_insns_left(tb, retaddr), 0));
        }
    }
}
