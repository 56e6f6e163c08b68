/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the counting engine tells the journal (accel/journal/), and what the
 * journal may ask of it. The rules of engine.h on threads apply.
 */

#ifndef ACCEL_PMU_JOURNAL_OPS_H
#define ACCEL_PMU_JOURNAL_OPS_H

#include "accel/pmu/log.h"

/* The journal's state for one vCPU, which is opaque to the engine. */
typedef struct PMUJournal PMUJournal;

struct DisasContextBase;
struct PMULogPointers;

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

    /* These two surround each batch of records that the model is given. */
    void (*before_model)(PMUJournal *j, size_t records,
                         struct qemu_pmu_counts *counts);
    void (*after_model)(PMUJournal *j, PMUModelLog log,
                        const struct qemu_pmu_counts *counts);
    /* The next record of @log will go to the start of its buffer. */
    void (*log_rewound)(PMUJournal *j, PMUModelLog log);

    /*
     * The code generators, which run at the points of the same names in
     * translate.h. The first returns whether the block adds to the journal.
     */
    bool (*gen_block_start)(struct DisasContextBase *db);
    void (*gen_block_admitted)(const struct PMULogPointers *logs);
    void (*gen_insn_start)(struct DisasContextBase *db);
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

/* Like pmu_counter_read(), but without the records that wait in the logs. */
uint64_t pmu_counter_known_value(const PMUCounter *counter);

#endif
