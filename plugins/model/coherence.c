/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Cache coherence: changes of a line's holders, and the estimate of contention
 */

#include "coherence.h"

/*
 * Writes that are further apart than this need no extrapolation, since the
 * batches already show their contention.
 */
#define MAX_GAP     1024
#define PACE_GAPS   8
/* A watch outlasts a vCPU's turn, and a thread's time slice on the host. */
#define WATCH_TIME  (1 << 21)

#define FOR_EACH_SEAT(seat, mask) \
    for (uint32_t rest = (mask), seat; \
         rest && (seat = __builtin_ctz(rest), true); rest &= rest - 1)

/* Add the claimant to the line's holders. Returns the previous holders. */
static uint32_t join_holders(const Claim *claim, uint32_t *after)
{
    uint32_t me = 1u << claim->seat, before = LOAD(claim->holders);

    do {
        if (claim->is_store) {
            *after = me | DIRTY;
        } else {
            *after = before & me ? before : (before | me) & ~DIRTY;
        }
    } while (*after != before &&
             !__atomic_compare_exchange_n(claim->holders, &before, *after, true,
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    return before;
}

static void poke(Coherence *coherence, uint32_t seats, uint64_t line)
{
    FOR_EACH_SEAT(seat, seats) {
        __atomic_fetch_or(&coherence->seats[seat].pokes,
                          1ull << (line & (coherence->poke_span - 1)),
                          __ATOMIC_RELEASE);
    }
}

static void start_watching(Watch *watch, const Claim *claim, uint32_t rivals)
{
    if (!is_watching(watch, claim)) {
        STORE(&watch->writes, 0);
        STORE(&watch->line, claim->line);
        watch->rivals = 0;
        watch->was_loaded = false;
    }
    watch->rivals |= rivals;
    watch->replayed = 0;
    watch->next_replay = claim->now;
    watch->until = claim->now + WATCH_TIME;
}

static void note_write(Watch *watch, uint64_t now)
{
    uint32_t gap = MIN(now - watch->last_write, MAX_GAP);

    STORE(&watch->pace, watch->writes < 2 ? gap * PACE_GAPS :
                        watch->pace - watch->pace / PACE_GAPS + gap);
    STORE(&watch->writes, watch->writes + (watch->writes < UINT32_MAX));
    STORE(&watch->last_write, now);
}

/*
 * Whether to assume that a rival has written the line again, as its pace
 * suggests. No more writes are assumed than the rival has really made.
 */
static bool replays_write(Coherence *coherence, Watch *watch, uint64_t now)
{
    if (now < watch->next_replay) {
        return false;
    }
    FOR_EACH_SEAT(seat, watch->rivals) {
        const Seat *rival = &coherence->seats[seat];
        const Watch *theirs = &rival->watches[watch->line % WATCHES];
        int64_t pause = LOAD(&rival->clock) - LOAD(&theirs->last_write);
        uint32_t gap = LOAD(&theirs->pace) / PACE_GAPS;

        if (LOAD(&theirs->line) == watch->line && pause < MAX_GAP &&
            watch->replayed + 1 < LOAD(&theirs->writes)) {
            watch->replayed++;
            watch->next_replay = MAX(watch->next_replay + gap, now + gap / 2);
            watch->until = now + WATCH_TIME;
            return true;
        }
    }
    return false;
}

/* Evictions don't update the holders, so check that the copy still exists. */
static bool holder_has_copy(const Coherence *coherence, uint32_t holders,
                            const Claim *claim)
{
    return cache_has(&coherence->seats[__builtin_ctz(holders)].l2, claim->key);
}

Verdict coherence_claim_slow(Coherence *coherence, const Claim *claim)
{
    Watch *watch = coherence_watch(coherence, claim);
    uint32_t me = 1u << claim->seat, after;
    uint32_t before = join_holders(claim, &after);
    uint32_t others = before & ~me & ~DIRTY;
    bool is_contended = false;

    if (others && (claim->is_store || !(before & me))) {
        bool takes = claim->is_store || (before & DIRTY);
        bool is_alive = claim->had_copy ||
                        (takes && holder_has_copy(coherence, others, claim));

        is_contended = is_alive && !(before & me) &&
                       (claim->had_copy || (before & DIRTY));
        if (takes) {
            poke(coherence, others, claim->line);
        }
        if (is_alive) {
            start_watching(watch, claim, others);
        }
    }
    if (!is_watching(watch, claim)) {
        return (Verdict) { false, true, after & DIRTY };
    }

    /* A loop that loads a line and then stores to it misses on the load. */
    if (!is_contended && !(claim->is_store && watch->was_loaded)) {
        is_contended = replays_write(coherence, watch, claim->now);
    }
    watch->was_loaded = !claim->is_store;
    if (claim->is_store) {
        note_write(watch, claim->now);
    }
    return (Verdict) { is_contended };
}
