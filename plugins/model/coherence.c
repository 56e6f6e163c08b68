/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Who holds each line, and whose writes take it away.
 */

#include "coherence.h"

/* Writes that are further apart show in the batches as they are. */
#define MAX_GAP     1024
#define PACE_GAPS   8
/* Longer than a vCPU's turn, or a thread's on the host */
#define WATCH_TIME  (1 << 21)

#define FOR_EACH_SEAT(seat, mask) \
    for (uint32_t rest = (mask), seat; \
         rest && (seat = __builtin_ctz(rest), true); rest &= rest - 1)

/* Returns the holders from before. */
static uint32_t join_holders(const Claim *claim, uint32_t *after)
{
    uint32_t me = 1u << claim->seat, before = LOAD(claim->holders);

    do {
        *after = claim->is_store ? me | DIRTY :
                 before & me ? before : (before | me) & ~DIRTY;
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

/* No more of a rival's writes are replayed than it has made. */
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

/* A cache evicts in silence, so a holder may have let go of the line. */
static bool still_has(const Coherence *coherence, uint32_t holders,
                      const Claim *claim)
{
    return cache_has(&coherence->seats[__builtin_ctz(holders)].l2, claim->key);
}

Verdict coherence_claim_fully(Coherence *coherence, const Claim *claim)
{
    Watch *watch = coherence_watch(coherence, claim);
    uint32_t me = 1u << claim->seat, after;
    uint32_t before = join_holders(claim, &after);
    uint32_t others = before & ~me & ~DIRTY;
    bool is_contended = false;

    if (others && (claim->is_store || !(before & me))) {
        bool takes = claim->is_store || (before & DIRTY);
        bool is_alive = claim->had_copy ||
                        (takes && still_has(coherence, others, claim));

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
