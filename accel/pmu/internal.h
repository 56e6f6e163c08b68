/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The counting engine's own state.
 *
 * Each pair of a source and a privilege level is a cell: a countdown that
 * translated code decrements. A block's level is known when it is translated,
 * so a change of privilege needs no work. An alarm is met by sharing the
 * events that remain among its cells; whenever a cell runs out, what still
 * remains is shared anew. The model's sources have plain counts instead.
 */

#ifndef ACCEL_PMU_INTERNAL_H
#define ACCEL_PMU_INTERNAL_H

#include "accel/pmu/clock-source.h"
#include "accel/pmu/exec.h"
#include "accel/pmu/faults.h"
#include "accel/pmu/interrupt.h"
#include "accel/pmu/journal-ops.h"
#include "accel/pmu/queue.h"
#include "accel/pmu/tag.h"
#include "migration/vmstate.h"

QEMU_BUILD_BUG_ON(PMU_EXACT_SOURCES > PMU_MAX_CELLS);

/* A feature is a translation flag, or the model's branch prediction. */
#define CF_PMU_MASK (CF_PMU_COUNT | CF_PMU_BRANCH | CF_PMU_LOG | \
                     CF_PMU_MEMORY | CF_PMU_MODEL | CF_PMU_ALERT)
#define PMU_PREDICT 1

/* The flags of a step: a block of one instruction, which may be tagged. */
#define CF_PMU_STEP (CF_PMU_LOG | CF_PMU_MODEL | CF_NO_GOTO_TB | \
                     CF_NO_GOTO_PTR | 1)

/*
 * The largest countdown, and so the most events between visits to the engine.
 */
#define PMU_CELL_MAX (1 << 24)

/*
 * The most bytes that one instruction's inline loads, or its stores, may add up
 * to. The largest is SVE's LDR, with 256.
 */
#define PMU_MAX_INSN_BYTES 512

/* The branch log is full after this many records. */
#define PMU_BRANCH_RECORDS 1024

/* How many more bytes a log may take. Negative once it is past its limit. */
static inline int32_t pmu_log_room(const void *next, uint32_t limit)
{
    return limit - (uint32_t)(uintptr_t)next;
}

#define FOR_EACH_BIT(i, mask) \
    for (uint64_t i##_rest = (mask), i; \
         i##_rest && (i = ctz64(i##_rest), true); i##_rest &= i##_rest - 1)

typedef struct PMUInterrupt {
    PMUWire wire;
    PMUCounter spurious_clock;
} PMUInterrupt;

/* pace.c's state. Times are the host's, in nanoseconds. */
typedef struct PMUPace {
    QLIST_ENTRY(PMUPace) link;  /* while this vCPU may slow the clock */
    uint64_t cycle_of_overflow;
    int64_t last_overflow;
    int64_t clock_of_overflow;  /* on the slowed clock */
    bool is_asleep;
    int64_t fell_asleep, slept;
    /* The mean interval between overflows, in guest time and in host time. */
    double guest_ns, host_ns;

    /* The current run of overflows with no user-mode instruction between */
    uint64_t user_insns;
    uint64_t storm_length;
    int64_t storm_start;
} PMUPace;

typedef struct PMUPages PMUPages;

struct PMUEngine {
    CPUState *cpu;
    const PMUTarget *target;
    unsigned max_cpus;      /* of the machine */
    QLIST_HEAD(, PMUCounter) running;

    /* A cell's tally is its base less its countdown. */
    uint64_t base[PMU_EXACT_SOURCES][PMU_LEVELS];
    /* What the countdown started from, to tell which cells are busy. */
    int32_t granted[PMU_EXACT_SOURCES][PMU_LEVELS];
    /* An instruction budget at or below this may mean that an alarm is due. */
    int32_t floor[PMU_LEVELS];
    /* The countdowns or the translation flags are out of date. */
    bool stale;
    /* The length of a block that its budget didn't cover, or 0. */
    int32_t refused_insns;
    /* How many accesses a refused block needs room for in the log, or 0. */
    int32_t refused_records;

    uint64_t held_sources;
    /*
     * The features that are on, and those needed in the current spell, which
     * is a stretch of IDLE_SPELL instructions (see features.c).
     */
    uint32_t features;
    uint32_t spell_features;
    uint64_t spell_start;
    uint32_t unused_features;   /* not needed during the whole last spell */
    uint32_t cflags;            /* what the engine has added to the CPU's */

    bool is_stepping;
    /*
     * The current step's tag, the sources that it added to, and the cycle at
     * which it began.
     */
    PMUTag tag;
    uint64_t tag_sources, tag_start;

    void *branch_buffer;
    PMUBranch *branches;
    PMUBranch *first_unpredicted;
    QLIST_HEAD(, PMUBranchReader) readers;
    bool times_branches;    /* a reader wants stalls */

    struct qemu_pmu_access *accesses;
    struct qemu_pmu_access *first_undelivered;
    /* How many more accesses the model may lag by without missing an alarm */
    uint64_t deferrable;
    bool model_created;

    /*
     * What the model has counted from each log. The access log's counts belong
     * to the model's queue, as do the pages.
     */
    struct qemu_pmu_counts modelled[PMU_MODEL_LOGS];
    void *model_state;
    PMUPages *pages;

    PMUPace pace;
    PMUInterrupt interrupt;
    uint64_t fault_draws[PMU_FAULTS];
    PMUJournal *journal;
    bool is_clock_source;   /* see clock-source.h */

    /*
     * The counts from before a migration, which the totals add to the tallies.
     */
    uint64_t carried[PMU_SOURCES][PMU_LEVELS];
};

/* Where a cell's countdown is, from the start of CPUState. */
static inline size_t pmu_cell_offset(PMUSource source, unsigned level)
{
    size_t row = source == PMU_SRC_INSN
        ? offsetof(CPUState, neg.pmu.insns)
        : offsetof(CPUState, pmu.left) + source * sizeof(int32_t[PMU_LEVELS]);

    return row + level * sizeof(int32_t);
}

static inline int32_t *pmu_cell(const PMUEngine *e, PMUSource source,
                                unsigned level)
{
    return (void *)e->cpu + pmu_cell_offset(source, level);
}

static inline void pmu_request_exit(CPUState *cpu)
{
    qatomic_set(&cpu->neg.icount_decr.u16.high, -1);
}

/* Have the next block's entry return to the loop, and so to the engine. */
static inline void pmu_engine_mark_stale(PMUEngine *e)
{
    e->stale = true;
    e->cpu->pmu.active = true;
    pmu_request_exit(e->cpu);
}

/* What the model counts from the branch log, and from the access log */
#define PMU_PREDICTED   (PMU_EVENT_BRANCH_MISSES | PMU_MODELLED(FRONTEND_STALL))
#define PMU_ACCESSED    (PMU_ALL_MODELLED & ~PMU_EVENT_BRANCH_MISSES)

/* queue.c. Returns false if the host has no core for the queue's thread. */
bool pmu_queue_start(void);
/* Add a job that gives @records to the model. The queue must have started. */
void pmu_queue_defer(PMUJobFn *fn, void *opaque, uint64_t first,
                     uint64_t second, size_t records);

/* buffers.c. Takes a log that jobs in the queue read, and returns another. */
void *pmu_log_exchange_buffer(void *full);

/* pages.c */
/*
 * Forget all notes, and note what QEMU's TLB holds. The access log must be
 * delivered first.
 */
void pmu_pages_note_tlb(PMUEngine *e);
void pmu_pages_free(PMUEngine *e);
bool pmu_pages_are_full(const PMUEngine *e);
/* Compute a TLB entry's *@page and *@note. Returns false if it is empty. */
bool pmu_pages_describe(const PMUEngine *e, const CPUTLBEntry *entry,
                        const CPUTLBEntryFull *full, vaddr *page,
                        uint64_t *note);
/* These three run as jobs of the model's queue, or while it is idle. */
bool pmu_pages_have_note(PMUEngine *e, vaddr page, uint64_t note);
void pmu_pages_set_note(void *engine, uint64_t page, uint64_t note);
struct qemu_pmu_place pmu_pages_find(void *engine, uint64_t address);
/*
 * Look in QEMU's TLB. Returns log2 of the page's size, or 0 if it isn't there.
 */
unsigned pmu_find_physical(const PMUEngine *e, vaddr address,
                           uint64_t *physical);

/* model.c */
extern struct qemu_pmu_model pmu_model;     /* zeroed if there is none */
void pmu_model_create(PMUEngine *e);
void pmu_model_flush(PMUEngine *e, vaddr first, vaddr last);
void pmu_model_release(PMUEngine *e);

/* cells.c. These don't include the records that still wait in a log. */
uint64_t pmu_tally(const PMUEngine *e, uint64_t sources, unsigned levels);
uint64_t pmu_counter_known_value(const PMUCounter *counter);
/* The most that one record of a log can add to @sources. */
uint64_t pmu_most_per_record(uint64_t sources);
uint64_t pmu_counter_remaining(const PMUCounter *counter);
/* How many events may pass before the engine must check the counter's alarm. */
uint64_t pmu_counter_room(const PMUCounter *counter);
/* Whether the alarm could come before a cell runs out or a batch is done. */
bool pmu_counter_alarm_near(const PMUCounter *counter);
bool pmu_room_is_near(const PMUCounter *counter, uint64_t room);
/* How many accesses the model can take before the alarm may be near. */
uint64_t pmu_counter_deferrable(const PMUCounter *counter);

/* Whether the next instruction that @counter counts may be the one to tag. */
static inline bool pmu_counter_awaits_tag(const PMUCounter *counter)
{
    return counter->tags && counter->alarm_set && !pmu_counter_room(counter);
}

/* budget.c */
void pmu_share_budgets(PMUEngine *e, unsigned level, int32_t block_insns);
/* Whether the counter's cells still keep it from passing its alarm. */
bool pmu_shares_hold(const PMUCounter *counter);
/*
 * How many records @log may take with no risk that the model passes an alarm.
 */
uint32_t pmu_safe_records(const PMUEngine *e, PMUModelLog log);

/* features.c */
extern bool pmu_totals_always;
uint32_t pmu_features_for(uint64_t sources);
uint32_t pmu_branch_log_features(const PMUEngine *e);
uint32_t pmu_features_in_use(const PMUEngine *e);
void pmu_engine_need(PMUEngine *e, uint32_t features);
/* Returns whether the translation flags changed. */
bool pmu_update_features(PMUEngine *e);

/* tag.c. @events are the model's events that the record has caused. */
void pmu_tag_begin(PMUEngine *e);
void pmu_tag_add_access(PMUEngine *e, const struct qemu_pmu_access *record,
                        uint64_t events);
void pmu_tag_add_branch(PMUEngine *e, const PMUBranch *record, uint64_t events);
/* Returns false if no instruction has run since pmu_tag_begin(). */
bool pmu_tag_end(PMUEngine *e);

/* log.c */
void pmu_log_access(PMUEngine *e, vaddr address, uint16_t size,
                    enum qemu_pmu_access_kind kind);
/*
 * pmu_deliver_accesses() gives the model the waiting accesses.
 * pmu_model_drain() delivers both logs, and also rewinds the access log. So an
 * inline load or store must not lead to it: the block may hold the log's
 * pointer in a register.
 */
void pmu_deliver_accesses(PMUEngine *e);
void pmu_model_drain(PMUEngine *e);

/* migration.c */
extern const VMStateInfo vmstate_info_pmu_totals;

/* pace.c. All but pmu_pace_free() run on the vCPU's thread. */
void pmu_pace_note_overflow(PMUEngine *e);
/* The vCPU leaves the execution loop, perhaps to sleep; it has woken up. */
void pmu_pace_leave(PMUEngine *e);
void pmu_pace_wake(PMUEngine *e);
void pmu_pace_free(PMUEngine *e);

/* interrupt.c */
extern const VMStateDescription vmstate_pmu_interrupt;
void pmu_interrupt_init(PMUEngine *e);
void pmu_interrupt_follow_faults(PMUEngine *e);

/* realize.c */
/* Run @fn on each vCPU that has an engine, and wait. This drops the BQL. */
void pmu_run_on_each_vcpu(run_on_cpu_func fn, run_on_cpu_data data);

#endif
