/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follow a vCPU into and out of user mode, and as the guest starts and stops
 * its counters, so that the journal has all that user mode runs while they
 * count.
 *
 * Translated code logs each block. QEMU knows neither tasks nor files, so the
 * guest points it to the rings in which its kernel records them. The rings are
 * copied at each return to user mode, which puts every record ahead of the code
 * that it concerns. A change of level always passes through the execution loop.
 */

#include "qemu/osdep.h"
#include "exec/cpu-common.h"
#include "internal.h"

static void flush_entries(PMUJournal *j)
{
    pmu_engine_catch_up(j->cpu);
    journal_write_entries(j);
}

static void finish_totals(void *journal, uint64_t payload, uint64_t unused)
{
    const PMUJournal *j = journal;
    JournalTotals totals;

    memcpy(&totals, (void *)(uintptr_t)payload, sizeof(totals));
    for (int i = 0; i < JOURNAL_EVENTS; i++) {
        totals.user[i] += pmu_counter_late_part(&j->user[i]);
        totals.kernel[i] += pmu_counter_late_part(&j->kernel[i]);
    }
    memcpy((void *)(uintptr_t)payload, &totals, sizeof(totals));
}

void journal_write_totals(PMUJournal *j)
{
    JournalTotals totals = { .page_faults = j->page_faults };

    flush_entries(j);
    for (int i = 0; i < JOURNAL_EVENTS; i++) {
        totals.user[i] = pmu_counter_early_part(&j->user[i]);
        totals.kernel[i] = pmu_counter_early_part(&j->kernel[i]);
    }
    journal_write_unfinished(j, JOURNAL_TOTALS, &totals, sizeof(totals),
                             finish_totals);
}

static void write_trap(PMUJournal *j, PMUTrap kind)
{
    static __thread JournalTrap *trap;
    size_t size = 0;

    trap = trap ?: g_malloc(sizeof(*trap) + JOURNAL_MAX_WRITTEN);
    *trap = (JournalTrap) {
        kind, journal_register(j, PMU_SYSTEM_CALL),
        journal_register(j, PMU_FIRST_ARGUMENT)
    };
    if (kind == PMU_TRAP_SYSTEM_CALL &&
        trap->number == qatomic_read(&journal_copied_call)) {
        size = MIN(journal_register(j, PMU_THIRD_ARGUMENT),
                   JOURNAL_MAX_WRITTEN);
        if (cpu_memory_rw_debug(j->cpu,
                                journal_register(j, PMU_SECOND_ARGUMENT),
                                trap->written, size, false)) {
            size = 0;
        }
    }
    journal_write(j, JOURNAL_TRAP, trap, sizeof(*trap) + size);
}

static void enter_kernel(PMUJournal *j, PMUTrap trap)
{
    if (journal_has_calls) {
        journal_append(j->cpu, journal_entry(ENTRY_LEFT_USER_MODE,
                                             j->stack_pointer));
    }
    flush_entries(j);
    if (j->is_counting) {
        write_trap(j, trap);
    }
    j->in_user_mode = false;
}

void journal_trap(PMUJournal *j, PMUTrap trap)
{
    j->page_faults += j->is_counting && trap == PMU_TRAP_PAGE_FAULT;
    if (j->in_user_mode) {
        enter_kernel(j, trap);
    }
}

static void leave_kernel(PMUJournal *j)
{
    if (j->is_counting) {
        journal_write_totals(j);
        journal_relay_rings();
        journal_write(j, JOURNAL_RESUME, &j->stack_pointer,
                      sizeof(j->stack_pointer));
    }
}

void journal_poll(PMUJournal *j)
{
    CPUState *cpu = j->cpu;
    bool in_user_mode = j->target->user_levels & BIT(j->target->level(cpu));

    if (in_user_mode) {
        j->stack_pointer = journal_register(j, PMU_STACK_POINTER);
    }
    if (in_user_mode && !j->in_user_mode) {
        leave_kernel(j);
    } else if (!in_user_mode && j->in_user_mode) {
        enter_kernel(j, PMU_TRAP_SYSTEM_CALL);
    } else if (pmu_log_is_full(cpu->pmu.next_entry)) {
        flush_entries(j);
    }
    j->in_user_mode = in_user_mode;
}

/*
 * While any counter of the core's PMU runs, so does one for each of the
 * journal's events. A single event that the guest's kernel attaches to a task
 * thus yields all of them for that task, however few counters the PMU has.
 */
void journal_core_counter_toggled(PMUJournal *j, bool is_running)
{
    unsigned user = j->target->user_levels;
    bool is_counting;

    j->guest_counters += is_running ? 1 : -1;
    is_counting = j->guest_counters;
    if (is_counting == j->is_counting) {
        return;
    }
    /* Unfinished totals need the counters as they are. */
    pmu_queue_finish();
    for (int i = 0; i < JOURNAL_EVENTS; i++) {
        uint64_t sources = is_counting ? journal_sources[i] : 0;

        pmu_counter_select(&j->user[i], sources, user);
        pmu_counter_select(&j->kernel[i], sources, PMU_ALL_LEVELS & ~user);
    }
    journal_poll(j);
    journal_write_totals(j);
    journal_relay_rings();
    j->is_counting = is_counting;
}
