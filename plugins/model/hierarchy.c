/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One CPU's caches, TLBs and prefetcher.
 *
 * A miss fills every level on its way, and no level evicts from another.
 * Stores allocate like loads, and write-backs cost nothing.
 */

#include <glib.h>

#include "hierarchy.h"

enum { DATA, CODE };

/* For the usual line and the smallest usual page */
#define LINE_HINT_SHIFT 6
#define PAGE_HINT_SHIFT 12

/* The hits of each kind add up in a field of one word. */
#define TALLY_BITS  21
#define MAX_TALLY   ((1 << TALLY_BITS) - 1)

static const struct {
    enum qemu_pmu_event refill, walk, stall;
    enum qemu_pmu_access_kind prefetch;
} events[] = {
    [DATA] = { QEMU_PMU_DTLB_REFILL, QEMU_PMU_DTLB_WALK,
               QEMU_PMU_BACKEND_STALL, QEMU_PMU_DATA_PREFETCH },
    [CODE] = { QEMU_PMU_ITLB_REFILL, QEMU_PMU_ITLB_WALK,
               QEMU_PMU_FRONTEND_STALL, QEMU_PMU_CODE_PREFETCH },
};

static void init_level(Cache *cache, Geometry g, uint32_t unit, Policy policy)
{
    cache_init(cache, g.size / g.ways / unit, g.ways, policy);
}

void hierarchy_init_llc(Cache *llc, const Config *config)
{
    init_level(llc, config->llc, config->line_bytes, config->policy);
}

static void init_side(Hierarchy *h, Side *side, Geometry l1, Geometry tlb,
                      Policy policy)
{
    first_level_init(&side->l1, h->line, l1.size / l1.ways >> h->line.bits,
                     l1.ways, policy);
    first_level_init(&side->tlb, h->page, tlb.size / tlb.ways, tlb.ways,
                     POLICY_LRU);
}

void hierarchy_init(Hierarchy *h, const Config *config, Cache *llc)
{
    *h = (Hierarchy) {
        .side_of = { &h->sides[CODE], &h->sides[DATA], &h->sides[DATA] },
        .llc = llc,
        .line = block_shape(config->line_bytes, LINE_HINT_SHIFT),
        .page = block_shape(config->page_bytes, PAGE_HINT_SHIFT),
        .prefetch = config->prefetch,
        .penalty = config->penalty,
    };
    init_side(h, &h->sides[CODE], config->l1i, config->itlb, config->policy);
    init_side(h, &h->sides[DATA], config->l1d, config->dtlb, config->policy);
    init_level(&h->l2, config->l2, config->line_bytes, config->policy);
    init_level(&h->l2tlb, config->l2tlb, 1, POLICY_LRU);
}

void hierarchy_destroy(Hierarchy *h)
{
    for (int side = DATA; side <= CODE; side++) {
        first_level_destroy(&h->sides[side].l1);
        first_level_destroy(&h->sides[side].tlb);
    }
    cache_destroy(&h->l2);
    cache_destroy(&h->l2tlb);
}

uint32_t hierarchy_max_stall(const struct Penalties *penalty)
{
    uint32_t slowest = 0;

    for (int tier = QEMU_PMU_L1; tier <= QEMU_PMU_MEMORY; tier++) {
        slowest = MAX(slowest, penalty->tier[tier]);
    }
    return slowest + MAX(penalty->tlb_refill, penalty->tlb_walk);
}

static inline __attribute__((always_inline))
enum qemu_pmu_tier find_line(Hierarchy *h, int side, uint64_t line)
{
    return first_level_access(&h->sides[side].l1, line << h->line.bits,
                              ++h->now) ? QEMU_PMU_L1 :
           cache_access(&h->l2, line) ? QEMU_PMU_L2 :
           cache_access(h->llc, line) ? QEMU_PMU_LLC : QEMU_PMU_MEMORY;
}

static void count(struct qemu_pmu_counts *counts,
                  const struct qemu_pmu_access *access, unsigned event,
                  uint32_t amount)
{
    if (amount) {
        counts->at[access->level][event] += amount;
        qemu_pmu_blame(counts, access, access->level, event, amount);
    }
}

static void translate(Hierarchy *h, int side,
                      const struct qemu_pmu_access *access,
                      struct qemu_pmu_counts *counts)
{
    if (first_level_access(&h->sides[side].tlb, access->address, ++h->now)) {
        return;
    }
    if (cache_access(&h->l2tlb, access->address >> h->page.bits)) {
        count(counts, access, events[side].refill, 1);
        count(counts, access, events[side].stall, h->penalty.tlb_refill);
    } else {
        count(counts, access, events[side].walk, 1);
        count(counts, access, events[side].stall, h->penalty.tlb_walk);
    }
}

static bool fetches_repeat(const Hierarchy *h)
{
    return h->line.low_mask >= MAX_FETCH_BYTES;
}

/* One over several lines counts once, by its slowest, and on its first page. */
static __attribute__((noinline))
void access_fully(Hierarchy *h, const struct qemu_pmu_access *access,
                  struct qemu_pmu_counts *counts)
{
    int side = access->kind == QEMU_PMU_FETCH;
    uint64_t line = access->address >> h->line.bits;
    uint64_t offset = access->address & h->line.low_mask;
    uint64_t next = line + ((offset + access->size - 1) >> h->line.bits) + 1;
    enum qemu_pmu_tier slowest = QEMU_PMU_L1;

    /* Where blocks begin must not matter, so a line is fetched once. */
    if (side == CODE && fetches_repeat(h)) {
        if (h->fetched_line == (access->address | h->line.low_mask)) {
            return;
        }
        h->fetched_line = access->address | h->line.low_mask;
    }
    /* The host has to fetch these too. */
    __builtin_prefetch(cache_set(&h->l2, line));
    __builtin_prefetch(cache_set(&h->l2, next));
    translate(h, side, access, counts);
    for (; line < next; line++) {
        enum qemu_pmu_tier tier = find_line(h, side, line);

        slowest = MAX(slowest, tier);
    }
    count(counts, access, events[side].stall, h->penalty.tier[slowest]);
    if (slowest == QEMU_PMU_L1) {
        counts->at[access->level][QEMU_PMU_ACCESS(access->kind, slowest)]++;
        return;
    }
    count(counts, access, QEMU_PMU_ACCESS(access->kind, slowest), 1);

    /* Like hardware, which has only the physical address, stop at the page. */
    if (h->prefetch && (next << h->line.bits & h->page.low_mask)) {
        counts->at[access->level][QEMU_PMU_ACCESS(events[side].prefetch,
                                                  find_line(h, side, next))]++;
    }
}

/*
 * Take the accesses that hit as their hints say, at the level of the first, and
 * return the next. The order of kinds is hard to predict, so they share a path.
 */
static inline __attribute__((always_inline)) const struct qemu_pmu_access *
take_hits(Hierarchy *h, const struct qemu_pmu_access *a,
          const struct qemu_pmu_access *end, struct qemu_pmu_counts *counts,
          bool may_repeat)
{
    static const uint64_t units[] = {
        1, 1ull << TALLY_BITS, 1ull << 2 * TALLY_BITS
    };
    const uint8_t level = a->level;
    uint64_t now = h->now, tallies = 0;

    do {
        uint64_t address = a->address, tag = address | h->line.low_mask;
        size_t kind = a->kind;
        const Side *side = h->side_of[kind];
        Way *line = side->l1.hints[address >> LINE_HINT_SHIFT &
                                   h->line.hint_mask];
        Way *page = side->tlb.hints[address >> PAGE_HINT_SHIFT &
                                    h->page.hint_mask];

        if (G_UNLIKELY(line->tag != tag) ||
            G_UNLIKELY(page->tag != (address | h->page.low_mask)) ||
            G_UNLIKELY(tag - address < a->size - 1u) ||
            G_UNLIKELY(a->level != level)) {
            break;
        }
        line->last_use = page->last_use = ++now;
        tallies += units[kind];
        if (may_repeat) {
            uint64_t fetch = -(uint64_t)(kind == QEMU_PMU_FETCH);

            tallies -= fetch & (tag == h->fetched_line);
            h->fetched_line ^= (h->fetched_line ^ tag) & fetch;
        }
    } while (++a < end);

    h->now = now;
#pragma GCC unroll 3
    for (int kind = QEMU_PMU_FETCH; kind <= QEMU_PMU_STORE; kind++) {
        counts->at[level][QEMU_PMU_ACCESS(kind, QEMU_PMU_L1)] +=
            tallies >> kind * TALLY_BITS & MAX_TALLY;
    }
    return a;
}

void hierarchy_run(Hierarchy *h, const struct qemu_pmu_access *accesses,
                   size_t n, struct qemu_pmu_counts *counts)
{
    const struct qemu_pmu_access *a = accesses, *end = accesses + n;

    g_assert(n <= MAX_TALLY);
    while (a < end) {
        if (!fetches_repeat(h)) {
            a = take_hits(h, a, end, counts, false);
        } else if (h->sides[CODE].l1.set_mask) {
            /* In a single set, a repeat might not find its line the newest. */
            a = take_hits(h, a, end, counts, true);
        }
        if (a < end) {
            access_fully(h, a++, counts);
        }
    }
}
