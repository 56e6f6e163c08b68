/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * For a TCG plugin that feeds the emulated PMUs from a model of caches, TLBs
 * and branch prediction. See docs/model.md.
 *
 * The engine hands the model each vCPU's accesses and branches in batches, and
 * only while the guest counts one of the model's events. The model adds to the
 * counts. Filters, overflows and exact samples are the engine's business.
 */

#ifndef QEMU_PMU_PLUGIN_H
#define QEMU_PMU_PLUGIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* QEMU refuses a model that was built for any other version. */
#define QEMU_PMU_VERSION 5

enum qemu_pmu_access_kind {
    QEMU_PMU_FETCH,
    QEMU_PMU_LOAD,
    QEMU_PMU_STORE,
    /* The engine logs no prefetches: a model makes up its own. */
    QEMU_PMU_CODE_PREFETCH,
    QEMU_PMU_DATA_PREFETCH,
};

/* Where the bytes were found. */
enum qemu_pmu_tier { QEMU_PMU_L1, QEMU_PMU_L2, QEMU_PMU_LLC, QEMU_PMU_MEMORY };

/* Events never overlap: an access is one of these events, or is contended. */
#define QEMU_PMU_ACCESS(kind, tier) (4 * (kind) + (tier))

enum qemu_pmu_event {
    /* Misses of a first-level TLB, by whether the second level had the page. */
    QEMU_PMU_ITLB_REFILL = QEMU_PMU_ACCESS(QEMU_PMU_DATA_PREFETCH + 1, 0),
    QEMU_PMU_ITLB_WALK,
    QEMU_PMU_DTLB_REFILL,
    QEMU_PMU_DTLB_WALK,
    /* Mispredicted conditional branches, indirect branches and returns. */
    QEMU_PMU_DIRECTION_MISS,
    QEMU_PMU_TARGET_MISS,
    QEMU_PMU_RETURN_MISS,
    /*
     * Stall cycles, which add to the guest's cycles. At most 1000 per record.
     */
    QEMU_PMU_FRONTEND_STALL,
    QEMU_PMU_BACKEND_STALL,
    /* Misses for a line that another CPU has written. */
    QEMU_PMU_CONTENDED_LOAD,
    QEMU_PMU_CONTENDED_STORE,
    QEMU_PMU_EVENTS
};

struct qemu_pmu_cause {
    const void *record;
    uint32_t amount;
    uint8_t event;
    uint8_t level;
};

struct qemu_pmu_counts {
    /* By privilege level, then by event. They only ever grow. */
    uint64_t at[4][32];
    /* For qemu_pmu_blame() */
    struct qemu_pmu_cause *next_cause, *causes_end;
};

/*
 * Optional, beside adding to the count: say which @record of this batch caused
 * a miss or a stall, so that a profile can give it to a function. Call this in
 * the order of the records.
 */
static inline void qemu_pmu_blame(struct qemu_pmu_counts *counts,
                                  const void *record, unsigned level,
                                  unsigned event, uint32_t amount)
{
    if (counts->next_cause != counts->causes_end && amount) {
        struct qemu_pmu_cause *cause = counts->next_cause++;

        cause->record = record;
        cause->amount = amount;
        cause->event = event;
        cause->level = level;
    }
}

/*
 * An access that succeeded, in program order. A fetch names an instruction's
 * first byte. There is one wherever execution enters another piece of
 * fetch_bytes.
 */
struct qemu_pmu_access {
    uint64_t address;       /* virtual */
    uint16_t size:12;
    uint16_t kind:2;
    uint16_t level:2;
    uint16_t origin;        /* the engine's own */
} __attribute__((packed, aligned(4)));

enum qemu_pmu_branch_kind {
    QEMU_PMU_NO_BRANCH,     /* logged only for a trace unit */
    QEMU_PMU_NOT_TAKEN = 2,
    QEMU_PMU_TAKEN,
    QEMU_PMU_JUMP,
    QEMU_PMU_JUMP_INDIRECT,
    QEMU_PMU_CALL,
    QEMU_PMU_CALL_INDIRECT,
    QEMU_PMU_RETURN,
    QEMU_PMU_FAR,           /* may change privilege; not always logged */
};

struct qemu_pmu_branch {
    uint64_t from;          /* the branch instruction's first byte */
    uint64_t to;            /* the next instruction to run */
    uint8_t kind;
    uint8_t level:2;
    bool mispredicted:1;    /* for the model to set; shows in branch records */
    /* The model must leave the rest alone. */
    uint8_t traits:5;
    uint16_t origin;
    uint32_t stalls;
};

#define QEMU_PMU_MAX_PAGE_BITS 30

struct qemu_pmu_place {
    /* The offset in the machine's RAM, taken as one range with no holes. */
    uint64_t offset;
    /*
     * log2 of the size of the guest's page, or 0 for a device or with no MMU.
     */
    unsigned page_bits;
};

struct qemu_pmu_cpu {
    /* What the guest is told about its CPU, or 0 where it is told nothing. */
    struct qemu_pmu_cache {
        uint32_t bytes;
        uint32_t ways;
    } l1i, l1d, l2, llc;
    uint32_t line_bytes;
    uint32_t page_bytes;    /* the usual one for the architecture */

    uint32_t index, max_cpus;
    uint32_t user_levels;   /* a mask of the levels at which programs run */
    /*
     * Translate an address of the current batch. Only accesses() may call it.
     */
    struct qemu_pmu_place (*find)(void *context, uint64_t address);
    void *context;
};

/*
 * The callbacks are optional. They run on the vCPU's thread, unless the model
 * sets may_run_later.
 */
struct qemu_pmu_model {
    int version;            /* QEMU_PMU_VERSION */
    /*
     * Bit n is set if the model counts event n. A model that counts stalls runs
     * all the time, since they are part of the cycles.
     */
    uint32_t events;
    uint32_t fetch_bytes;   /* a power of two up to 1024; 0 means 64 */

    /* Runs before a vCPU's first batch, and returns the @state for the rest. */
    void *(*create)(const struct qemu_pmu_cpu *cpu);
    /*
     * Runs when a vCPU is unplugged. To empty the caches, QEMU also destroys
     * the state of all vCPUs, and then creates it again.
     */
    void (*destroy)(void *state);
    void (*accesses)(void *state, const struct qemu_pmu_access *accesses,
                     size_t n, struct qemu_pmu_counts *counts);
    void (*branches)(void *state, struct qemu_pmu_branch *branches, size_t n,
                     struct qemu_pmu_counts *counts);

    /*
     * Optional: a promise that one record adds at most 1 to all accesses
     * together, 1 to prefetches, 1 to TLB misses, 1 to mispredictions and
     * @max_stall to stalls. Without it, the engine runs one instruction at a
     * time while the guest samples on the model's events.
     */
    bool counts_once;
    uint32_t max_stall;

    /*
     * Optional. The virtual addresses from @first to @last may now stand for
     * other memory: the guest has flushed them from its TLB, or has switched to
     * another address space.
     */
    void (*flush)(void *state, uint64_t first, uint64_t last);
    /*
     * The cycles that each event costs, which precise samples report as
     * latency. A model that counts stalls must stall for exactly these times,
     * or leave them 0.
     */
    uint16_t penalty[32];
    /*
     * Optional: accesses() and flush() may run later and on another thread,
     * while the vCPU goes on and calls branches(). They still run in order.
     */
    bool may_run_later;
};

/*
 * Call this from qemu_plugin_install(). A machine has one model, and its
 * plugin must stay installed. Returns false after reporting an error.
 */
bool qemu_plugin_register_pmu_model(const struct qemu_pmu_model *model);

#endif
