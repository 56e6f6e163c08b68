/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Keep the CPUs' private caches coherent, without a lock.
 *
 * Each line of RAM has a mask of its holders: the CPUs whose copy is valid. A
 * store removes the other CPUs from the mask and "pokes" them: it sets a flag
 * that makes them stop trusting their hints. No thread changes another's
 * caches.
 *
 * That alone would hide nearly all contention, because vCPUs deliver their
 * accesses in batches, and often take turns on the host. So a CPU watches each
 * line on which it has met contention. If a rival CPU was writing that line
 * repeatedly when its batch ended, the watcher extrapolates: it "replays"
 * further writes at the same pace, and counts the misses that they would cause.
 */

#ifndef PERFVM_MODEL_COHERENCE_H
#define PERFVM_MODEL_COHERENCE_H

#include <glib.h>

#include "cache.h"

/*
 * A seat is a CPU's bit in a mask of holders, along with its L2. CPUs whose
 * numbers are SEATS apart share a seat, like the threads of one core.
 */
#define SEATS   31
#define WATCHES 256

/* One CPU's record of a contended line. Times are by that CPU's own clock. */
typedef struct Watch {
    /* Rival CPUs read these four fields. */
    uint64_t line;
    uint64_t last_write;
    uint32_t writes;
    uint32_t pace;          /* moving sum of the gaps between writes */

    uint32_t rivals;
    uint32_t replayed;      /* rivals' writes assumed since the last real one */
    uint64_t next_replay;
    uint64_t until;
    bool was_loaded;        /* since the last store */
} Watch;

typedef struct Seat {
    /* Lines lost to others: one bit for each line number modulo poke_span */
    uint64_t pokes __attribute__((aligned(64)));
    uint64_t clock __attribute__((aligned(64)));    /* after the last batch */
    Cache l2 __attribute__((aligned(64)));
    Watch watches[WATCHES];
} Seat;

typedef struct Coherence {
    unsigned poke_span;
    Seat seats[SEATS];
} Coherence;

/* One CPU's access to one line */
typedef struct Claim {
    unsigned seat;
    uint64_t now;
    uint64_t line;          /* its number in RAM */
    uint64_t key;           /* its key in the caches */
    uint32_t *holders;
    bool is_store;
    bool had_copy;          /* in its L1 or L2, valid or not */
} Claim;

typedef struct Verdict {
    bool is_contended;
    /* Whether further loads and stores may hit without another claim */
    bool may_load, may_store;
} Verdict;

/* This flag in a line's holders means that the only holder has written it. */
#define DIRTY (1u << SEATS)

static inline Watch *coherence_watch(Coherence *coherence, const Claim *claim)
{
    return &coherence->seats[claim->seat].watches[claim->line % WATCHES];
}

static inline bool is_watching(const Watch *watch, const Claim *claim)
{
    return watch->line == claim->line && claim->now < watch->until;
}

Verdict coherence_claim_slow(Coherence *coherence, const Claim *claim);

/*
 * Note an access. The inline path serves those that change no state, as most
 * do.
 */
static inline Verdict coherence_claim(Coherence *coherence, Claim claim)
{
    uint32_t holders = LOAD(claim.holders);
    uint32_t needed = 1u << claim.seat | claim.is_store * DIRTY;

    if (G_UNLIKELY((holders & needed) != needed ||
                   is_watching(coherence_watch(coherence, &claim), &claim))) {
        /* Pass a copy, so that the fast path keeps @claim in registers. */
        Claim copy = claim;

        return coherence_claim_slow(coherence, &copy);
    }
    return (Verdict) { false, true, holders & DIRTY };
}

/* Whether another CPU has the line dirty, in which case prefetches skip it */
static inline bool coherence_is_foreign(const uint32_t *holders, unsigned seat)
{
    return (LOAD(holders) & (DIRTY | 1u << seat)) == DIRTY;
}

#endif
