/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The journal's own state. qemu-pmu-journal.h has its format.
 */

#ifndef ACCEL_PMU_JOURNAL_H
#define ACCEL_PMU_JOURNAL_H

#include "qemu/qemu-pmu-journal.h"
#include "internal.h"

QEMU_BUILD_BUG_ON(PMU_MODEL_LOGS != JOURNAL_LOGS);
QEMU_BUILD_BUG_ON(2 * PMU_LOG_BYTES > 1 << POSITION_BITS);

struct PMUJournal {
    uint32_t *entries;
    bool is_counting;
    bool in_user_mode;
    uint64_t stack_pointer;     /* when user mode was last seen */

    struct qemu_pmu_cause *causes;
    /* Those, as the journal has them, until the entries are written */
    GArray *noted[PMU_MODEL_LOGS];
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

static inline uint64_t journal_register(const PMUEngine *e, PMURegister which)
{
    size_t size;
    const void *reg = e->target->find_register(e->cpu, which, &size);

    return ldn_he_p(reg, size);
}

/* journal-file.c. Any vCPU may call these. */
void journal_write(const PMUEngine *e, int type, const void *payload,
                   size_t size);
/* @pages hold @size bytes in pieces of @page_size. */
void journal_follow_ring(const PMUEngine *e, const uint64_t *head,
                         const char **pages, size_t page_size, size_t size);
void journal_relay_rings(void);
/* Returns false, with errno set, if any write has failed. */
bool journal_flush_file(void);

/* journal-log.c. Write the entries, after the model's verdicts. */
void journal_write_entries(PMUEngine *e);

/* journal.c. Write all up to now, and the totals. */
void journal_settle(PMUEngine *e);

#endif
