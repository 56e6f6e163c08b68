/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * -accel tcg,x-pmu-journal=FILE: tell a profiler all that user mode runs.
 *
 * Translated code logs each block. The engine knows neither tasks nor files, so
 * the guest points it to rings in which its kernel notes them. These are copied
 * at each return to user mode, which puts every note ahead of the code that it
 * concerns. A change of level always passes through the execution loop.
 */

#include "qemu/osdep.h"
#include "journal.h"

static void flush(PMUEngine *e)
{
    pmu_model_catch_up(e);
    journal_write_entries(e);
}

void journal_settle(PMUEngine *e)
{
    JournalTotals totals;

    flush(e);
    for (int i = 0; i < JOURNAL_EVENTS; i++) {
        totals.user[i] = pmu_counter_known_value(&e->profile->user[i]);
        totals.kernel[i] = pmu_counter_known_value(&e->profile->kernel[i]);
    }
    journal_write(e, JOURNAL_TOTALS, &totals, sizeof(totals));
}

static void enter_kernel(PMUEngine *e)
{
    if (pmu_journal_has_calls) {
        journal_append(e->cpu, journal_entry(ENTRY_LEFT_USER_MODE,
                                             e->journal->stack_pointer));
    }
    flush(e);
}

static void leave_kernel(PMUEngine *e)
{
    PMUJournal *j = e->journal;

    if (j->is_counting) {
        journal_settle(e);
        journal_relay_rings();
        journal_write(e, JOURNAL_RESUME, &j->stack_pointer,
                      sizeof(j->stack_pointer));
    }
}

void pmu_journal_observe(CPUState *cpu)
{
    PMUEngine *e = cpu->pmu.engine;
    PMUJournal *j = e->journal;
    bool in_user_mode = e->target->user_levels & BIT(e->target->level(cpu));

    if (in_user_mode) {
        j->stack_pointer = journal_register(e, PMU_STACK_POINTER);
    }
    if (in_user_mode && !j->in_user_mode) {
        leave_kernel(e);
    } else if (!in_user_mode && j->in_user_mode) {
        enter_kernel(e);
    } else if (pmu_log_is_full(cpu->pmu.next_entry)) {
        flush(e);
    }
    j->in_user_mode = in_user_mode;
}

void pmu_journal_follow(PMUEngine *e, bool is_counting)
{
    if (is_counting != e->journal->is_counting) {
        pmu_journal_observe(e->cpu);
        journal_settle(e);
        journal_relay_rings();
        e->journal->is_counting = is_counting;
    }
}

bool pmu_journal_finish(void)
{
    uint64_t available = 0;
    PMUEngine *e = NULL;
    CPUState *cpu;

    CPU_FOREACH(cpu) {
        if (cpu->pmu.engine) {
            e = cpu->pmu.engine;
            journal_settle(e);
        }
    }
    for (int i = 0; i < JOURNAL_EVENTS; i++) {
        available |= pmu_available(pmu_profile_sources[i]) ? BIT(i) : 0;
    }
    if (e) {
        journal_write(e, JOURNAL_END, &available, sizeof(available));
    }
    return journal_flush_file();
}
