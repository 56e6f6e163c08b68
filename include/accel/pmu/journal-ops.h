/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the counting engine tells the journal (accel/journal/), and what the
 * journal may ask of it. The rules of engine.h on threads apply.
 */

#ifndef ACCEL_PMU_JOURNAL_OPS_H
#define ACCEL_PMU_JOURNAL_OPS_H

#include "accel/pmu/log.h"
#include "accel/pmu/queue.h"

/* The journal's state for one vCPU, which is opaque to the engine. */
typedef struct PMUJournal PMUJournal;

struct DisasContextBase;
struct TCGv_ptr_d;

typedef struct PMUJournalOps {
    /* For each new engine. It must point cpu->pmu.next_entry to a log. */
    PMUJournal *(*create)(CPUState *cpu, const PMUTarget *target);
    void (*destroy)(PMUJournal *j);

    /* A counter that has of_core_pmu set has started or stopped. */
    void (*core_counter_toggled)(PMUJournal *j, bool is_running);
    /* The vCPU is in the execution loop, perhaps at a new privilege level. */
    void (*poll)(PMUJournal *j);
    void (*trap)(PMUJournal *j, PMUTrap trap);
    /* A helper has counted events, or a block has given instructions back. */
    void (*count)(PMUJournal *j, unsigned level, PMUSource source,
                  int32_t amount);

    /*
     * If the journal wants the causes of the events in the logs, the other two
     * surround each batch that the model is given. For the access log they run
     * in the model's queue. A record's origin is the low half of next_entry.
     */
    bool (*wants_causes)(const PMUJournal *j);
    void (*before_model)(PMUJournal *j, PMUModelLog log,
                         struct qemu_pmu_counts *counts);
    void (*after_model)(PMUJournal *j, PMUModelLog log,
                        struct qemu_pmu_counts *counts);

    /*
     * The code generators, which run at the points of the same names in
     * translate.h. The first returns whether the block adds to the journal, and
     * the third whether the instruction may rewind it.
     */
    bool (*gen_block_start)(struct DisasContextBase *db);
    void (*gen_block_admitted)(struct TCGv_ptr_d *next_entry);
    bool (*gen_insn_start)(struct DisasContextBase *db);
    void (*gen_branch)(PMUSource source);
    void (*gen_count)(PMUSource source, int32_t amount);
    void (*gen_block_end)(struct DisasContextBase *db);
} PMUJournalOps;

/* NULL on a machine with no journal. Set it before any CPU exists. */
extern const PMUJournalOps *pmu_journal_ops;

/* Returns NULL if @cpu has no engine, or the machine no journal. */
PMUJournal *pmu_engine_journal(CPUState *cpu);

/* Give the model the records that wait in the logs. */
void pmu_engine_catch_up(CPUState *cpu);

/* Have the model forget what all CPUs have run, before @cpu's next block. */
void pmu_engine_restart_model(CPUState *cpu);

/*
 * These two add up to the value of a counter that has no terms, without the
 * records that wait in the logs. Read the late part in the model's queue.
 */
uint64_t pmu_counter_early_part(const PMUCounter *counter);
uint64_t pmu_counter_late_part(const PMUCounter *counter);

#endif
