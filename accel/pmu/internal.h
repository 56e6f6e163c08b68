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

#include "accel/pmu/branch-log.h"
#include "accel/pmu/exec.h"
#include "accel/pmu/faults.h"
#include "accel/pmu/interrupt.h"
#include "accel/pmu/repeatable.h"
#include "accel/pmu/tag.h"
#include "migration/vmstate.h"
#include "qemu/host-utils.h"
#include "qemu/notify.h"
#include "qemu/qemu-pmu-journal.h"
#include "qemu/units.h"

QEMU_BUILD_BUG_ON(PMU_EXACT_SOURCES > PMU_MAX_CELLS);

/* A feature is a translation flag, or the model's branch prediction. */
#define CF_PMU_MASK (CF_PMU_COUNT | CF_PMU_BRANCH | CF_PMU_LOG | \
                     CF_PMU_MEMORY | CF_PMU_MODEL | CF_PMU_ALERT)
#define PMU_PREDICT 1

/* Added while an instruction may have to be tagged: it runs by itself. */
#define CF_PMU_STEP (CF_PMU_LOG | CF_PMU_MODEL | CF_NO_GOTO_TB | \
                     CF_NO_GOTO_PTR | 1)

/* The most that a cell is given, and so the engine's heartbeat. */
#define PMU_CELL_MAX (1 << 24)

/*
 * The most that an instruction's inline loads, or its stores, may add up to.
 * The largest is SVE's LDR, with 256.
 */
#define PMU_MAX_INSN_BYTES 512

/*
 * A log's buffer is twice this large and aligned to its size, so that one bit
 * of the pointer tells that it is full. The rest takes what a block adds.
 */
#define PMU_LOG_BYTES       (32 * KiB)
#define PMU_BRANCH_RECORDS  1024

static inline bool pmu_log_is_full(const void *next)
{
    return (uintptr_t)next & PMU_LOG_BYTES;
}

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

/* Counters of the journal's events, which run while any of the guest's does. */
typedef struct PMUProfile {
    Notifier listener;
    unsigned guest_counters;
    PMUCounter user[JOURNAL_EVENTS];
    PMUCounter kernel[JOURNAL_EVENTS];
} PMUProfile;

/* pace.c's state. Times are the host's, in nanoseconds. */
typedef struct PMUPace {
    QLIST_ENTRY(PMUPace) link;  /* while it bears on the clock */
    uint64_t cycle_of_overflow;
    int64_t last_overflow;
    int64_t clock_of_overflow;  /* on the slowed clock */
    bool is_asleep;
    int64_t fell_asleep, slept;
    /* The mean interval: what its cycles are worth, and what the host takes */
    double worth, host_ns;

    uint64_t user_insns;
    uint64_t storm_length;
    int64_t storm_start;
} PMUPace;

typedef struct PMUJournal PMUJournal;
typedef struct PMUPages PMUPages;

typedef enum { PMU_ACCESS_LOG, PMU_BRANCH_LOG, PMU_MODEL_LOGS } PMUModelLog;

struct PMUEngine {
    CPUState *cpu;
    const PMUTarget *target;
    unsigned max_cpus;      /* of the machine */
    QLIST_HEAD(, PMUCounter) running;
    /* Is passed each counter of the core's PMU that has started or stopped. */
    NotifierList core_counter_toggled;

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
    /* The accesses for which a block that was refused needs room, or 0. */
    int32_t refused_records;

    uint64_t held_sources;
    /* The features that are on, and those needed since the spell began. */
    uint32_t features;
    uint32_t spell_features;
    uint64_t spell_start;
    uint32_t unused_features;   /* throughout the last spell */
    uint32_t cflags;            /* what the engine has added to the CPU's */

    bool is_stepping;
    /* Of the current step: the sources that it added to, and when it began */
    PMUTag tag;
    uint64_t tag_sources, tag_start;

    void *branch_buffer;
    PMUBranch *branches;
    PMUBranch *first_unpredicted;
    QLIST_HEAD(, PMUBranchReader) readers;
    bool times_branches;    /* for one of them */

    struct qemu_pmu_access *accesses;
    struct qemu_pmu_access *first_undelivered;
    bool model_created;
    void *model_state;
    struct qemu_pmu_counts modelled;
    PMUPages *pages;

    PMUPace pace;
    PMUInterrupt interrupt;
    uint64_t fault_draws[PMU_FAULTS];
    PMUProfile *profile;
    PMUJournal *journal;
    /* The time of a repeatable machine comes from this. */
    PMUCounter run_cycles;

    /* Added to the tallies for totals: what ran before a migration. */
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

/* pages.c. From here on, a file calls only those that are listed before it. */
/* Begin anew with what QEMU's TLB holds. No access may wait in the log. */
void pmu_pages_note_tlb(PMUEngine *e);
void pmu_pages_free(PMUEngine *e);
bool pmu_pages_are_full(const PMUEngine *e);
/* Returns where to put the *@note on a TLB's entry, or NULL if it is empty. */
uint64_t *pmu_pages_prepare_note(PMUEngine *e, const CPUTLBEntry *entry,
                                 const CPUTLBEntryFull *full, uint64_t *note);
struct qemu_pmu_place pmu_pages_find(void *engine, uint64_t address);
/* From QEMU's TLB. Returns the bits of the page's size, or 0 if unknown. */
unsigned pmu_find_physical(const PMUEngine *e, vaddr address,
                           uint64_t *physical);

/* host-bypass.c. For the calling thread. */
void pmu_host_allow_bypass(bool allow);

/* model.c */
extern struct qemu_pmu_model pmu_model;     /* zeroed if there is none */
void pmu_model_create(PMUEngine *e);
void pmu_model_flush(PMUEngine *e, vaddr first, vaddr last);
void pmu_model_release(PMUEngine *e);

/* cells.c. What still waits in a log is not in these. */
uint64_t pmu_tally(const PMUEngine *e, uint64_t sources, unsigned levels);
uint64_t pmu_weighted_tally(const PMUCounter *counter);
/* The most that one record of a log adds to @sources */
uint64_t pmu_most_per_record(uint64_t sources);
uint64_t pmu_counter_remaining(const PMUCounter *counter);
/* How many of its sources' events may pass before the engine has to look. */
uint64_t pmu_counter_room(const PMUCounter *counter);
/* Whether the alarm could come before a cell runs out or a batch is done. */
bool pmu_counter_alarm_near(const PMUCounter *counter);
bool pmu_room_is_near(const PMUCounter *counter, uint64_t room);

static inline uint64_t pmu_counter_known_value(const PMUCounter *counter)
{
    return counter->offset + (counter->terms ? pmu_weighted_tally(counter) :
           pmu_tally(counter->engine, counter->sources, counter->levels));
}

/* Whether the next instruction that it counts may be the one to tag. */
static inline bool pmu_counter_awaits_tag(const PMUCounter *counter)
{
    return counter->tags && counter->alarm_set && !pmu_counter_room(counter);
}

/* The value of e->run_cycles, which each exception needs. */
static inline uint64_t pmu_run_cycles(const PMUEngine *e)
{
    uint64_t sum = e->run_cycles.offset;

    for (int level = 0; level < PMU_LEVELS; level++) {
        sum += e->base[PMU_SRC_INSN][level] - *pmu_cell(e, PMU_SRC_INSN, level);
        sum += e->base[PMU_SRC_EXTRA_CYCLE][level] -
               *pmu_cell(e, PMU_SRC_EXTRA_CYCLE, level);
    }
    return sum;
}

/* budget.c */
void pmu_share_budgets(PMUEngine *e, unsigned level, int32_t block_insns);
/* Whether the counter's cells still keep it from passing its alarm. */
bool pmu_shares_hold(const PMUCounter *counter);
/* How many records of @log can't take a counter past what its cells leave. */
uint32_t pmu_safe_records(const PMUEngine *e, PMUModelLog log);

/* features.c */
extern bool pmu_totals_always;
uint32_t pmu_features_for(uint64_t sources);
uint32_t pmu_branch_log_features(const PMUEngine *e);
uint32_t pmu_features_in_use(const PMUEngine *e);
void pmu_engine_need(PMUEngine *e, uint32_t features);
/* Returns whether the translation flags changed. */
bool pmu_update_features(PMUEngine *e);
/* Have the next update drop those that have long gone unused. */
void pmu_age_features(PMUEngine *e);

/* tag.c. @events are the model's that the record has added to. */
void pmu_tag_begin(PMUEngine *e);
void pmu_tag_add_access(PMUEngine *e, const struct qemu_pmu_access *record,
                        uint64_t events);
void pmu_tag_add_branch(PMUEngine *e, const PMUBranch *record, uint64_t events);
/* Returns false if no instruction has run since the beginning. */
bool pmu_tag_end(PMUEngine *e);

/* journal-file.c */
extern int pmu_journal_fd;
extern bool pmu_journal_has_calls;

/* journal-log.c. But for the first two, these need a journal. */
extern const uint64_t pmu_profile_sources[JOURNAL_EVENTS];
void pmu_journal_init(PMUEngine *e);
void pmu_journal_free(PMUJournal *j);
void pmu_journal_add(CPUState *cpu, unsigned level, PMUSource source,
                     int32_t amount);
/* Before and after the model gets a batch, and when a log starts anew */
void pmu_journal_await_causes(PMUEngine *e);
void pmu_journal_note_causes(PMUEngine *e, PMUModelLog log);
void pmu_journal_note_rewind(PMUEngine *e, PMUModelLog log);

/* log.c */
void pmu_log_access(PMUEngine *e, vaddr address, uint16_t size,
                    enum qemu_pmu_access_kind kind);
/*
 * The first leaves the branches. Only the last empties the log of accesses, so
 * a load or store must not lead to it: its block may hold the log's pointer.
 */
void pmu_deliver_accesses(PMUEngine *e);
void pmu_model_catch_up(PMUEngine *e);
void pmu_model_drain(PMUEngine *e);

/* migration.c */
extern const VMStateInfo vmstate_info_pmu_totals;

/* pace.c. But for the last, on the vCPU's thread. */
void pmu_pace_note_overflow(PMUEngine *e);
/* It leaves the execution loop, perhaps to sleep, and it is back from that. */
void pmu_pace_leave(PMUEngine *e);
void pmu_pace_wake(PMUEngine *e);
void pmu_pace_free(PMUEngine *e);

/* interrupt.c */
extern const VMStateDescription vmstate_pmu_interrupt;
void pmu_interrupt_init(PMUEngine *e);
void pmu_interrupt_follow_faults(PMUEngine *e);

/* journal.c */
/* Between blocks: note a change of level, and empty a full log. */
void pmu_journal_observe(CPUState *cpu);
void pmu_journal_follow(PMUEngine *e, bool is_counting);
bool pmu_journal_finish(void);

/* profile.c */
extern FILE *pmu_profile_file;
void pmu_profile_init(PMUEngine *e);
/* NULL if such a block isn't profiled. */
PMUBlock *pmu_profile_new_block(const PMUEngine *e, unsigned level);
bool pmu_profile_write(void);

/* clock.c. Only the vCPUs' thread may change the time. */
#define PMU_CLOCK_LIMIT (INT64_MAX / 2)
extern int64_t pmu_clock_now;
/* Have the date be @second now, whatever the RTC says. */
void pmu_clock_set_date(int64_t second);
/* Let time pass with the cycles of @e, divided by @sharers. NULL stops it. */
void pmu_clock_follow(const PMUEngine *e, unsigned sharers);
void pmu_clock_skip(int64_t time);
/* Those cycles at a future @time, or sooner if that is far off. */
uint64_t pmu_clock_cycle_at(int64_t time);

/* fingerprint.c. @what is an exception's number, an interrupt, or this. */
#define PMU_NEW_TURN (PMU_NO_EXCEPTION - 1)
void pmu_fingerprint_add(CPUState *cpu, uint64_t pc, int what);
/* @log may be NULL. */
bool pmu_fingerprint_restart(const char *log, Error **errp);
bool pmu_fingerprint_read(uint64_t *value, Error **errp);

/* schedule.c */
extern uint32_t pmu_schedule_seed;
void pmu_schedule_add_cpu(PMUEngine *e);
void pmu_schedule_restart(void);
/* Let some time pass, so that each seed has its ticks at other instructions. */
void pmu_schedule_shift_phase(void);

/* repeatable.c */
void pmu_add_repeatable_properties(ObjectClass *oc);

/* realize.c */
/* Run @fn on each vCPU that has an engine, and wait. This drops the BQL. */
void pmu_run_on_each_vcpu(run_on_cpu_func fn, run_on_cpu_data data);

#endif
