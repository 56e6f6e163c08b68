/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the journal's files share. qemu-pmu-journal.h describes the format.
 */

#ifndef ACCEL_JOURNAL_INTERNAL_H
#define ACCEL_JOURNAL_INTERNAL_H

#include "accel/journal.h"
#include "accel/pmu/journal-ops.h"
#include "hw/core/cpu.h"
#include "qemu/qemu-pmu-journal.h"

QEMU_BUILD_BUG_ON(PMU_MODEL_LOGS != JOURNAL_LOGS);
/* A record's origin must be the offset in the entries' buffer. */
QEMU_BUILD_BUG_ON(2 * PMU_LOG_BYTES != UINT16_MAX + 1);

typedef struct Causes {
    /* The model reports here which records of a batch caused its events. */
    struct qemu_pmu_cause *reported;
    /* The causes in the file's format, until their entries are written */
    GArray *noted;
} Causes;

struct PMUJournal {
    CPUState *cpu;
    const PMUTarget *target;
    uint32_t *entries;

    /* How many of the guest's counters run, and whether the journal records */
    unsigned guest_counters;
    bool is_counting;
    PMUCounter user[JOURNAL_EVENTS];
    PMUCounter kernel[JOURNAL_EVENTS];
    uint64_t page_faults;

    bool in_user_mode;
    uint64_t stack_pointer;     /* when user mode was last seen */

    Causes causes[PMU_MODEL_LOGS];  /* the access log's belong to the queue */
};

static inline uint64_t journal_entry(uint64_t type, uint64_t value)
{
    return type << ENTRY_TYPE_SHIFT | (value & ENTRY_VALUE_MASK);
}

static inline uint64_t journal_cost(uint64_t event, int32_t amount)
{
    return journal_entry(ENTRY_COST, event << 32 | (uint32_t)amount);
}

static inline void journal_append(CPUState *cpu, uint64_t entry)
{
    *cpu->pmu.next_entry++ = entry >> 32;
    *cpu->pmu.next_entry++ = entry;
}

static inline uint64_t journal_register(const PMUJournal *j, PMURegister which)
{
    size_t size;
    const void *reg = j->target->find_register(j->cpu, which, &size);

    return ldn_he_p(reg, size);
}

/* file.c. Any vCPU may call these. */
extern int journal_fd;
extern bool journal_has_calls, journal_has_kernel;
/* The number of the system call whose data is copied, or -1 */
extern int journal_copied_call;
void journal_write(const PMUJournal *j, int type, const void *payload,
                   size_t size);
/*
 * Like journal_write(). Then @finish runs in the model's queue, before the
 * chunk is sent. It gets @j, and the address of the chunk's payload.
 */
void journal_write_unfinished(PMUJournal *j, int type, const void *payload,
                              size_t size, PMUJobFn *finish);
/* For such a job: write a chunk that is to come before the unfinished one. */
void journal_write_ahead(const PMUJournal *j, int type, const void *payload,
                         size_t size);
/* The ring has @size bytes, in @pages of @page_size bytes each. */
void journal_follow_ring(const PMUJournal *j, const uint64_t *head,
                         const char **pages, size_t page_size, size_t size);
/* Copy to the file what the guest has added to its rings. */
void journal_relay_rings(void);
/* Returns false, with errno set, if any write has failed. */
bool journal_flush_file(void);

/* entries.c. For each of the journal's events, the engine's sources. */
extern const uint64_t journal_sources[JOURNAL_EVENTS];
/* Write the vCPU's entries to the file, preceded by the causes for them. */
void journal_write_entries(PMUJournal *j);

/* follow.c. Write all that the vCPU has run so far, and then its totals. */
void journal_write_totals(PMUJournal *j);

/* The members of PMUJournalOps, from entries.c, follow.c and translate.c */
PMUJournal *journal_create(CPUState *cpu, const PMUTarget *target);
void journal_destroy(PMUJournal *j);
void journal_count(PMUJournal *j, unsigned level, PMUSource source,
                   int32_t amount);
bool journal_wants_causes(const PMUJournal *j);
void journal_before_model(PMUJournal *j, PMUModelLog log,
                          struct qemu_pmu_counts *counts);
void journal_after_model(PMUJournal *j, PMUModelLog log,
                         struct qemu_pmu_counts *counts);

void journal_poll(PMUJournal *j);
void journal_trap(PMUJournal *j, PMUTrap trap);
void journal_core_counter_toggled(PMUJournal *j, bool is_running);

bool journal_gen_block_start(struct DisasContextBase *db);
void journal_gen_block_admitted(struct TCGv_ptr_d *next_entry);
bool journal_gen_insn_start(struct DisasContextBase *db);
void journal_gen_branch(PMUSource source);
void journal_gen_count(PMUSource source, int32_t amount);
void journal_gen_block_end(struct DisasContextBase *db);

#endif
