/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The counting engine's part in the execution loop, and what helpers tell it.
 */

#include "qemu/osdep.h"
#include "accel/pmu/memory.h"
#include "accel/tcg/internal-common.h"
#include "tcg/tcg.h"
#include "internal.h"
#include "trace.h"

uint64_t pmu_engine_total(CPUState *cpu, uint64_t sources, unsigned levels)
{
    PMUEngine *e = cpu->pmu.engine;
    uint64_t sum = 0;

    pmu_engine_catch_up(cpu);
    FOR_EACH_BIT(level, levels) {
        FOR_EACH_BIT(source, sources) {
            sum += e->carried[source][level];
        }
    }
    return sum + pmu_tally(e, sources, levels);
}

unsigned pmu_engine_user_levels(CPUState *cpu)
{
    return cpu->pmu.engine->target->user_levels;
}

PMUJournal *pmu_engine_journal(CPUState *cpu)
{
    return cpu->pmu.engine ? cpu->pmu.engine->journal : NULL;
}

void pmu_engine_trap(CPUState *cpu, PMUTrap trap)
{
    if (pmu_engine_journal(cpu)) {
        pmu_journal_ops->trap(pmu_engine_journal(cpu), trap);
    }
}

bool pmu_engine_is_in_user_mode(CPUState *cpu)
{
    const PMUTarget *target = cpu->pmu.engine->target;

    return target->user_levels & BIT(target->level(cpu));
}

/* A counter that tags is due only at the end of a step that it has counted. */
static bool alarm_due(const PMUEngine *e, const PMUCounter *counter,
                      bool has_tag)
{
    if (!counter->alarm_set || counter->tags != has_tag) {
        return false;
    }
    if (has_tag && !((counter->sources & e->tag_sources) &&
                     (counter->levels & BIT(e->tag.level)))) {
        return false;
    }
    return (counter->alarm_at_halt && e->cpu->halted) ||
           !pmu_counter_remaining(counter);
}

static void sound_alarms(PMUEngine *e, bool has_tag)
{
    PMUCounter *counter = QLIST_FIRST(&e->running);

    while (counter) {
        if (alarm_due(e, counter, has_tag)) {
            trace_pmu_alarm(e->cpu->cpu_index, counter->sources,
                            counter->levels);
            counter->alarm_set = false;
            pmu_engine_mark_stale(e);
            counter->alarm_fn(counter, counter->opaque);
            /*
             * The callback may have started or stopped any counter, so start
             * over.
             */
            counter = QLIST_FIRST(&e->running);
        } else {
            counter = QLIST_NEXT(counter, running);
        }
    }
}

void pmu_engine_sync(CPUState *cpu)
{
    pmu_engine_catch_up(cpu);
    sound_alarms(cpu->pmu.engine, false);
}

static bool any_log_is_full(const CPUState *cpu)
{
    return pmu_log_is_full(cpu->pmu.next_branch) ||
           pmu_log_is_full(cpu->pmu.next_access) ||
           pmu_log_is_full(cpu->pmu.next_entry);
}

static bool has_room_for(const CPUState *cpu, int32_t accesses)
{
    return pmu_log_room(cpu->pmu.next_access, cpu->pmu.access_limit) >=
           accesses * (int32_t)sizeof(struct qemu_pmu_access) &&
           pmu_log_room(cpu->pmu.next_branch, cpu->pmu.branch_limit) >= 0;
}

static void drain_logs(CPUState *cpu)
{
    pmu_model_drain(cpu->pmu.engine);
    pmu_branch_log_drain(cpu);
}

static void __attribute__((noinline)) finish_step(PMUEngine *e)
{
    drain_logs(e->cpu);
    if (pmu_tag_end(e)) {
        sound_alarms(e, true);
    }
    pmu_tag_begin(e);
    e->stale = true;
}

static bool needs_update(const PMUEngine *e)
{
    const PMUBudget *budget = &e->cpu->neg.pmu;
    bool spent = e->stale || budget->trip < 0;

    for (int level = 0; level < PMU_LEVELS; level++) {
        spent |= budget->insns[level] <= e->floor[level];
    }
    return spent;
}

static bool __attribute__((noinline)) update_engine(PMUEngine *e)
{
    CPUState *cpu = e->cpu;
    int32_t block_insns = e->refused_insns;
    unsigned level = e->target->level(cpu);
    bool had_model = e->features & CF_PMU_MODEL;
    bool cflags_changed;

    pmu_engine_sync(cpu);
    /*
     * The host decides when this runs, so on a repeatable machine it must not
     * decide when the model stops. The scheduler ages the features there.
     */
    if (!e->is_clock_source) {
        pmu_engine_age_features(cpu);
    }

    e->stale = false;
    e->refused_insns = 0;
    cflags_changed = pmu_update_features(e);
    if (cflags_changed) {
        /*
         * New blocks may no longer fill these logs, so their records would wait
         * for ever.
         */
        drain_logs(cpu);
    }
    if (!had_model && (e->features & CF_PMU_MODEL)) {
        pmu_pages_note_tlb(e);
        pmu_model_flush(e, 0, UINT64_MAX);
    }
    if (e->is_stepping) {
        pmu_tag_begin(e);
        block_insns = 1;
    }
    pmu_share_budgets(e, level, block_insns);
    if (e->features & CF_PMU_ALERT) {
        /* Draining sets the logs' limits, which depend on the new shares. */
        pmu_model_drain(e);
    }

    if (cpu->neg.pmu.insns[level] < block_insns) {
        /* An alarm is due inside the block: run only the part before it. */
        cpu->cflags_next_tb = (curr_cflags(cpu) & ~CF_COUNT_MASK) |
                              cpu->neg.pmu.insns[level];
    }
    return cflags_changed;
}

bool pmu_engine_poll(CPUState *cpu)
{
    PMUEngine *e = cpu->pmu.engine;
    bool cflags_changed;

    if (unlikely(e->pace.is_asleep)) {
        pmu_pace_wake(e);
    }
    if (e->journal) {
        pmu_journal_ops->poll(e->journal);
    }
    if (e->is_stepping) {
        finish_step(e);
    } else if (any_log_is_full(cpu)) {
        drain_logs(cpu);
    } else if (e->features & CF_PMU_ALERT) {
        pmu_model_drain(e);
    }
    cflags_changed = needs_update(e) && update_engine(e);
    if (e->refused_records && !has_room_for(cpu, e->refused_records)) {
        /*
         * The model might complete a period inside the block, so run one
         * instruction.
         */
        cpu->cflags_next_tb = (curr_cflags(cpu) & ~CF_COUNT_MASK) | 1;
    }
    e->refused_records = 0;
    return cflags_changed;
}

void pmu_engine_leave(CPUState *cpu)
{
    PMUEngine *e = cpu->pmu.engine;

    if (e->is_stepping) {
        finish_step(e);
    } else if (e->features & (CF_PMU_LOG | CF_PMU_MODEL)) {
        drain_logs(cpu);
    }
    if (cpu->halted || needs_update(e)) {
        pmu_engine_sync(cpu);
    }
    pmu_pace_leave(e);
}

void pmu_engine_unwound(CPUState *cpu)
{
    cpu->pmu.in_block = false;
    if (cpu->pmu.next_entry) {
        pmu_journal_ops->poll(cpu->pmu.engine->journal);
    }
}

void pmu_engine_block_left(CPUState *cpu, const TranslationBlock *tb, int insns)
{
    if (tb_cflags(tb) & CF_PMU_COUNT) {
        cpu->neg.pmu.insns[tb->pmu_level] += insns;
        if (cpu->pmu.next_entry) {
            pmu_journal_ops->count(cpu->pmu.engine->journal, tb->pmu_level,
                                   PMU_SRC_INSN, -insns);
        }
    }
}

void pmu_engine_block_refused(CPUState *cpu, const TranslationBlock *tb)
{
    PMUEngine *e = cpu->pmu.engine;
    bool short_of_budget = cpu->neg.pmu.insns[tb->pmu_level] < 0;
    bool is_alert = tb_cflags(tb) & CF_PMU_ALERT;

    cpu->neg.pmu.insns[tb->pmu_level] += tb->icount;
    e->refused_records = is_alert ? tb->pmu_records : 0;
    if (short_of_budget) {
        e->refused_insns = tb->icount;
    }
    /*
     * Both calls request an exit, which tells the loop that the block wasn't
     * refused by icount.
     */
    if (short_of_budget || cpu->neg.pmu.trip < 0) {
        pmu_engine_mark_stale(e);
    } else if (any_log_is_full(cpu) ||
               (is_alert && !has_room_for(cpu, tb->pmu_records))) {
        pmu_request_exit(cpu);
    }
}

void pmu_engine_add_at(CPUState *cpu, unsigned level, PMUSource source,
                       uint32_t n)
{
    int32_t *cell;

    /*
     * Count nothing while translated code doesn't count this source either, or
     * the total would be partial.
     */
    if (pmu_features_for(BIT_ULL(source)) & ~cpu->tcg_cflags) {
        return;
    }
    cell = pmu_cell(cpu->pmu.engine, source, level);
    *cell -= n;
    if (*cell < 0) {
        pmu_engine_mark_stale(cpu->pmu.engine);
    }
    if (cpu->pmu.next_entry) {
        pmu_journal_ops->count(cpu->pmu.engine->journal, level, source, n);
    }
}

void pmu_engine_add(CPUState *cpu, PMUSource source, uint32_t n)
{
    if (cpu->tcg_cflags & CF_PMU_COUNT) {
        pmu_engine_add_at(cpu, cpu->pmu.engine->target->level(cpu), source, n);
    }
}

void pmu_count_bytes_slow(CPUState *cpu, vaddr address, uint32_t bytes,
                          bool store)
{
    /* An interrupt's frame must not be billed to the code that it stops. */
    if (!cpu->pmu.in_block || !bytes) {
        return;
    }
    pmu_engine_add(cpu, pmu_bytes_source(store), bytes);
    if (cpu->tcg_cflags & CF_PMU_MODEL) {
        pmu_log_access(cpu->pmu.engine, address, bytes,
                       store ? QEMU_PMU_STORE : QEMU_PMU_LOAD);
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
