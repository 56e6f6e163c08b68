/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One CPU's caches, TLBs and prefetcher.
 *
 * A miss fills every level on its way, and no level evicts from another.
 * Stores allocate like loads, and write-backs cost nothing.
 */

#include "hierarchy.h"

enum { DATA, CODE };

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

void hierarchy_init(Hierarchy *h, const Config *config, Cache *llc)
{
    uint32_t line = config->line_bytes;

    *h = (Hierarchy) {
        .llc = llc,
        .line_bits = g_bit_nth_lsf(line, -1),
        .page_bits = g_bit_nth_lsf(config->page_bytes, -1),
        .fetched_line = UINT64_MAX,
        .prefetch = config->prefetch,
        .penalty = config->penalty,
    };
    init_level(&h->sides[CODE].l1, config->l1i, line, config->policy);
    init_level(&h->sides[DATA].l1, config->l1d, line, config->policy);
    init_level(&h->l2, config->l2, line, config->policy);
    init_level(&h->sides[CODE].tlb, config->itlb, 1, POLICY_LRU);
    init_level(&h->sides[DATA].tlb, config->dtlb, 1, POLICY_LRU);
    init_level(&h->l2tlb, config->l2tlb, 1, POLICY_LRU);
}

void hierarchy_destroy(Hierarchy *h)
{
    for (int side = DATA; side <= CODE; side++) {
        cache_destroy(&h->sides[side].l1);
        cache_destroy(&h->sides[side].tlb);
    }
    cache_destroy(&h->l2);
    cache_destroy(&h->l2tlb);
}

static inline enum qemu_pmu_tier find_line(Hierarchy *h, int side,
                                           uint64_t line)
{
    return cache_access(&h->sides[side].l1, line) ? QEMU_PMU_L1 :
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
    uint64_t page = access->address >> h->page_bits;

    if (cache_access(&h->sides[side].tlb, page)) {
        return;
    }
    if (cache_access(&h->l2tlb, page)) {
        count(counts, access, events[side].refill, 1);
        count(counts, access, events[side].stall, h->penalty.tlb_refill);
    } else {
        count(counts, access, events[side].walk, 1);
        count(counts, access, events[side].stall, h->penalty.tlb_walk);
    }
}

/* One over several lines counts once, by its slowest, and on its first page. */
static __attribute__((noinline))
void access_fully(Hierarchy *h, const struct qemu_pmu_access *access,
                  struct qemu_pmu_counts *counts)
{
    int side = access->kind == QEMU_PMU_FETCH;
    uint64_t line = access->address >> h->line_bits;
    uint64_t offset = access->address - (line << h->line_bits);
    uint64_t next = line + ((offset + access->size - 1) >> h->line_bits) + 1;
    unsigned lines_per_page = 1 << (h->page_bits - h->line_bits);
    enum qemu_pmu_tier slowest = QEMU_PMU_L1;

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
    if (h->prefetch && (next & (lines_per_page - 1))) {
        counts->at[access->level][QEMU_PMU_ACCESS(events[side].prefetch,
                                                  find_line(h, side, next))]++;
    }
}

/* The order of kinds is hard to predict, so only a miss takes a branch here. */
void hierarchy_run(Hierarchy *h, const struct qemu_pmu_access *accesses,
                   size_t n, struct qemu_pmu_counts *counts)
{
    const unsigned line_bits = h->line_bits, page_bits = h->page_bits;
    uint64_t fetched_line = h->fetched_line;

    for (const struct qemu_pmu_access *a = accesses; a < accesses + n; a++) {
        bool is_fetch = a->kind == QEMU_PMU_FETCH;
        const Side *side = &h->sides[is_fetch];
        uint64_t line = a->address >> line_bits;
        /* Where blocks begin must not matter, so a line is fetched once. */
        bool is_repeat = is_fetch & (line == fetched_line);

        fetched_line ^= (fetched_line ^ line) & -(uint64_t)is_fetch;
        if (G_LIKELY(cache_is_newest(&side->l1, line) &&
                     cache_is_newest(&side->tlb, a->address >> page_bits) &&
                     (a->address + a->size - 1) >> line_bits == line)) {
            counts->at[a->level][QEMU_PMU_ACCESS(a->kind, QEMU_PMU_L1)] +=
                !is_repeat;
        } else if (!is_repeat) {
            access_fully(h, a, counts);
        }
    }
    h->fetched_line = fetched_line;
}
