/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Keep the CPUs' private caches coherent, without a lock.
 *
 * Each line of RAM has a mask of the CPUs whose copy is valid. A store takes
 * the others out of it and pokes them, so that they stop trusting their hints.
 * No thread changes another's caches.
 *
 * That alone would hide nearly all contention: vCPUs deliver their accesses in
 * batches, and often take turns on the host. So a CPU watches a line that was
 * contended. While another CPU is in the midst of writing it again and again,
 * those writes are taken to go on at the same pace.
 */

#ifndef PERFVM_MODEL_COHERENCE_H
#define PERFVM_MODEL_COHERENCE_H

#include <glib.h>

#include "cache.h"

/* CPUs whose numbers are this far apart have one seat, like a core's threads */
#define SEATS   31
#define WATCHES 256

/* Its times are by the clock of its own seat. */
typedef struct Watch {
    /* What the rivals read */
    uint64_t line;
    uint64_t last_write;
    uint32_t writes;
    uint32_t pace;          /* a moving sum of the gaps between them */

    uint32_t rivals;
    uint32_t replayed;      /* of their writes, since one was really seen */
    uint64_t next_replay;
    uint64_t until;
    bool was_loaded;        /* since the last store */
} Watch;

typedef struct Seat {
    /* A bit for each line's number, modulo the lines of a frame or 64 */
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
    uint64_t key;           /* and in the caches */
    uint32_t *holders;
    bool is_store;
    bool had_copy;          /* in its L1 or L2, valid or not */
} Claim;

typedef struct Verdict {
    bool is_contended;
    /* Whether further loads and stores may hit without another claim */
    bool may_load, may_store;
} Verdict;

/* In a line's holders, which are then just the one that wrote it */
#define DIRTY (1u << SEATS)

static inline Watch *coherence_watch(Coherence *coherence, const Claim *claim)
{
    return &coherence->seats[claim->seat].watches[claim->line % WATCHES];
}

static inline bool is_watching(const Watch *watch, const Claim *claim)
{
    return watch->line == claim->line && claim->now < watch->until;
}

Verdict coherence_claim_fully(Coherence *coherence, const Claim *claim);

/* Most claims change nothing. */
static inline Verdict coherence_claim(Coherence *coherence, Claim claim)
{
    uint32_t holders = LOAD(claim.holders);
    uint32_t needed = 1u << claim.seat | claim.is_store * DIRTY;

    if (G_UNLIKELY((holders & needed) != needed ||
                   is_watching(coherence_watch(coherence, &claim), &claim))) {
        /* Only this path needs it in memory. */
        Claim copy = claim;

        return coherence_claim_fully(coherence, &copy);
    }
    return (Verdict) { false, true, holders & DIRTY };
}

/* A prefetch takes no line from a CPU that has changed it. */
static inline bool coherence_is_anothers(const uint32_t *holders, unsigned seat)
{
    return (LOAD(holders) & (DIRTY | 1u << seat)) == DIRTY;
}

#endif
