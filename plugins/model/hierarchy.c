/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One CPU's memory hierarchy: its TLBs, caches and prefetcher
 *
 * A miss fills every level on its way, and no level evicts from another.
 * Stores allocate like loads, and write-backs cost nothing.
 */

#include <string.h>

#include "hierarchy.h"

/* Lines are usually 64 bytes. BlockShape.hint_mask adapts to other sizes. */
#define LINE_HINT_SHIFT 6

/* The fast path tallies the hits of each kind in a field of one 64-bit word. */
#define TALLY_BITS  21
#define MAX_TALLY   ((1 << TALLY_BITS) - 1)

#define ALWAYS_INLINE inline __attribute__((always_inline))

/* From the fastest to the slowest */
typedef enum Supplier { L1, L2, LLC, WRITER, MEMORY, SUPPLIERS } Supplier;

#define EVENTS_OF(kind, contended) [kind] = { \
    QEMU_PMU_ACCESS(kind, QEMU_PMU_L1), QEMU_PMU_ACCESS(kind, QEMU_PMU_L2), \
    QEMU_PMU_ACCESS(kind, QEMU_PMU_LLC), \
    contended ?: QEMU_PMU_ACCESS(kind, QEMU_PMU_LLC), \
    QEMU_PMU_ACCESS(kind, QEMU_PMU_MEMORY) }

static const uint8_t access_events[][SUPPLIERS] = {
    EVENTS_OF(QEMU_PMU_FETCH, 0),
    EVENTS_OF(QEMU_PMU_LOAD, QEMU_PMU_CONTENDED_LOAD),
    EVENTS_OF(QEMU_PMU_STORE, QEMU_PMU_CONTENDED_STORE),
    EVENTS_OF(QEMU_PMU_CODE_PREFETCH, 0),
    EVENTS_OF(QEMU_PMU_DATA_PREFETCH, 0),
};

static const struct {
    enum qemu_pmu_event refill, walk, stall;
    enum qemu_pmu_access_kind prefetch;
} events[] = {
    [DATA] = { QEMU_PMU_DTLB_REFILL, QEMU_PMU_DTLB_WALK,
               QEMU_PMU_BACKEND_STALL, QEMU_PMU_DATA_PREFETCH },
    [CODE] = { QEMU_PMU_ITLB_REFILL, QEMU_PMU_ITLB_WALK,
               QEMU_PMU_FRONTEND_STALL, QEMU_PMU_CODE_PREFETCH },
};

/* Where an access goes: its virtual address, and its place in RAM if any */
typedef struct Site {
    struct qemu_pmu_place place;
    uint64_t address;
    uint64_t colour;
} Site;

static void init_once(Cache *cache, Geometry g, const Config *config)
{
    if (!cache->tags) {
        cache_init(cache, g.size / g.ways / config->line_bytes, g.ways,
                   config->policy);
    }
}

/*
 * Attach a CPU to the state that all CPUs share. The L2 belongs to the seat and
 * outlives the CPU, since other CPUs may look into it at any time.
 */
static void join_machine(Hierarchy *h, const Config *config, Machine *machine)
{
    if (!machine->llc.tags) {
        machine->memory.line_bits = h->line.bits;
        machine->memory.has_holders = h->is_coherent;
        machine->coherence.poke_span = MIN(1 << (FRAME_BITS - h->line.bits),
                                           64);
    }
    h->l2 = &machine->coherence.seats[h->seat].l2;
    init_once(h->l2, config->l2, config);
    init_once(&machine->llc, config->llc, config);
}

/* Compilers take the bit fields apart one by one, so do it for them. */
static inline size_t small_fields(const struct qemu_pmu_access *access)
{
    uint16_t fields;

    memcpy(&fields, (char *)access + sizeof(access->address), sizeof(fields));
    return G_BYTE_ORDER == G_LITTLE_ENDIAN ? fields
                                           : (fields & 15) << 12 | fields >> 4;
}

/* This stands for the access's kind and level. */
static inline size_t path_of(const struct qemu_pmu_access *access)
{
    return small_fields(access) >> 12;
}

static void choose_level(Hierarchy *h, unsigned level)
{
    Way **hints[] = {
        [QEMU_PMU_FETCH] = h->l1[CODE].hints,
        [QEMU_PMU_LOAD] = h->l1[DATA].hints,
        [QEMU_PMU_STORE] = h->is_coherent ? h->store_hints : h->l1[DATA].hints,
    };

    h->level = level;
    for (int i = 0; i < PATHS; i++) {
        h->lines[i] = h->no_hints;
        h->pages[i] = h->tlb.first[DATA].hints;
    }
    for (int kind = QEMU_PMU_FETCH; kind <= QEMU_PMU_STORE; kind++) {
        size_t path = path_of(&(struct qemu_pmu_access) {
            .kind = kind, .level = level
        });

        h->lines[path] = hints[kind];
        h->pages[path] = h->tlb.first[kind == QEMU_PMU_FETCH].hints;
        h->units[path] = 1ull << kind * TALLY_BITS;
    }
}

void hierarchy_init(Hierarchy *h, const Config *config,
                    const struct qemu_pmu_cpu *cpu, Machine *machine)
{
    const Geometry l1[] = { [DATA] = config->l1d, [CODE] = config->l1i };

    *h = (Hierarchy) {
        .machine = machine,
        .cpu = *cpu,
        .seat = cpu->index % SEATS,
        .is_coherent = cpu->max_cpus > 1,
        .line = block_shape(config->line_bytes, LINE_HINT_SHIFT),
        .prefetch = config->prefetch,
    };
    for (int i = 0; i < HINTS; i++) {
        h->no_hints[i] = h->store_hints[i] = &h->no_way;
    }
    choose_level(h, 0);
    for (int side = 0; side < SIDES; side++) {
        first_level_init(&h->l1[side],
                         l1[side].size / l1[side].ways >> h->line.bits,
                         l1[side].ways, config->policy);
    }
    if (config->timing) {
        config_list_penalties(config, h->stall);
    }
    tlb_init(&h->tlb, config);
    join_machine(h, config, machine);
}

void hierarchy_destroy(Hierarchy *h)
{
    for (int side = 0; side < SIDES; side++) {
        first_level_destroy(&h->l1[side]);
    }
    tlb_destroy(&h->tlb);
}

void machine_destroy(Machine *machine)
{
    for (int seat = 0; seat < SEATS; seat++) {
        cache_destroy(&machine->coherence.seats[seat].l2);
    }
    cache_destroy(&machine->llc);
    memory_destroy(&machine->memory);
}

static inline size_t line_hint(const Hierarchy *h, uint64_t address)
{
    return address >> LINE_HINT_SHIFT & h->line.hint_mask;
}

static __attribute__((noinline))
void learn_frame(Hierarchy *h, KnownFrame *known, uint64_t address,
                 struct qemu_pmu_place place, bool by_user, bool is_store)
{
    known->flushes = h->flushes;
    known->offset = place.offset - address;
    known->page_bits = place.page_bits;
    known->colour = !place.page_bits ? 0 :
        memory_colour(&h->machine->memory, address, place.offset, by_user,
                      is_store);
}

/*
 * Translate @address, through the cache of known frames. The engine can't look
 * up a prefetch, so that passes @last, a site on the same page.
 */
static ALWAYS_INLINE Site find_site(Hierarchy *h, uint64_t address,
                                    const struct qemu_pmu_access *access,
                                    const Site *last)
{
    bool by_user = h->cpu.user_levels >> access->level & 1;
    bool may_clear = !by_user & (access->kind == QEMU_PMU_STORE);
    uint64_t key = (address | ((1 << FRAME_BITS) - 1)) - by_user -
                   2 * may_clear;
    KnownFrame *known = &h->known[((address >> FRAME_BITS) + may_clear) %
                                  KNOWN_FRAMES];

    if (G_UNLIKELY(known->key != key || known->flushes != h->flushes)) {
        known->key = key;
        learn_frame(h, known, address,
                    last ? last->place : h->cpu.find(h->cpu.context, address),
                    by_user, may_clear);
    }
    return (Site) {
        { address + known->offset, known->page_bits }, address, known->colour
    };
}

/* Move @site to the start of the next line. */
static ALWAYS_INLINE void next_line(Hierarchy *h, Site *site, bool is_prefetch,
                                    const struct qemu_pmu_access *access)
{
    site->address = (site->address | h->line.low_mask) + 1;
    site->place.offset = (site->place.offset | h->line.low_mask) + 1;
    if (site->address % (1 << FRAME_BITS) == 0) {
        *site = find_site(h, site->address, access, is_prefetch ? site : NULL);
    }
}

static bool is_shared(const Hierarchy *h, const Site *site)
{
    return h->is_coherent && site->place.page_bits;
}

static ALWAYS_INLINE Supplier claim_line(Hierarchy *h, const Site *site,
                                         uint64_t key, Way *way, bool is_store,
                                         Supplier supplier, bool *may_store)
{
    Verdict verdict = coherence_claim(&h->machine->coherence, (Claim) {
        .seat = h->seat,
        .now = h->now,
        .line = site->place.offset >> h->line.bits,
        .key = key,
        .holders = memory_holders(&h->machine->memory, site->place.offset),
        .is_store = is_store,
        .had_copy = supplier <= L2,
    });

    way->tag = verdict.may_load ? way->tag : NO_TAG;
    *may_store = verdict.may_store;
    return verdict.is_contended ? WRITER : supplier;
}

static ALWAYS_INLINE Supplier find_line(Hierarchy *h, int side,
                                        const Site *site, bool is_store)
{
    uint64_t key = site->address >> h->line.bits ^ site->colour;
    uint64_t tag = site->address | h->line.low_mask;
    size_t hint = line_hint(h, site->address);
    Way *way = h->l1[side].hints[hint];
    Supplier supplier = L1;
    bool hits = way->tag == tag, may_store = true;

    if (hits) {
        way->last_use = ++h->now;
    } else {
        way = first_level_access(&h->l1[side], key, ++h->now, &hits);
        way->tag = tag;
        h->l1[side].hints[hint] = way;
        if (hits) {
            supplier = L1;
        } else if (cache_access(h->l2, key)) {
            supplier = L2;
        } else {
            supplier = cache_access(&h->machine->llc, key) ? LLC : MEMORY;
        }
    }
    if (is_shared(h, site)) {
        supplier = claim_line(h, site, key, way, is_store, supplier,
                              &may_store);
    }
    if (h->is_coherent && side == DATA) {
        h->store_hints[hint] = may_store ? way : &h->no_way;
    }
    return supplier;
}

static inline void count_event(const Hierarchy *h,
                               struct qemu_pmu_counts *counts,
                               const struct qemu_pmu_access *access,
                               unsigned event)
{
    unsigned stall = events[access->kind == QEMU_PMU_FETCH].stall;

    counts->at[access->level][event]++;
    qemu_pmu_blame(counts, access, access->level, event, 1);
    if (h->stall[event]) {
        counts->at[access->level][stall] += h->stall[event];
        qemu_pmu_blame(counts, access, access->level, stall, h->stall[event]);
    }
}

static inline void translate(Hierarchy *h, int side, const Site *site,
                             const struct qemu_pmu_access *access,
                             struct qemu_pmu_counts *counts)
{
    Entry *entry = h->tlb.first[side].hints[tlb_hint(&h->tlb, site->address)];
    /* Use the same tick as the line's access will, as the fast path does. */
    uint64_t now = h->now + 1;
    TlbResult result;

    if (tlb_covers(entry, site->address)) {
        entry->last_use = now;
        return;
    }
    result = tlb_search(&h->tlb, side, site->address, site->place.page_bits,
                        now);
    if (result == TLB_WALK) {
        count_event(h, counts, access, events[side].walk);
    } else if (result == TLB_REFILL) {
        count_event(h, counts, access, events[side].refill);
    }
}

/* Prefetch the next line. Like hardware, stop at the end of the page. */
static inline void prefetch(Hierarchy *h, int side, Site *site,
                            const struct qemu_pmu_access *access,
                            struct qemu_pmu_counts *counts)
{
    unsigned bits = tlb_entry_bits(&h->tlb, site->place.page_bits);

    bits = MIN(bits, site->place.page_bits ?: bits);
    if (!(~(site->address | h->line.low_mask) & ((1ull << bits) - 1))) {
        return;
    }
    next_line(h, site, true, access);
    if (!is_shared(h, site) || !coherence_is_foreign(
            memory_holders(&h->machine->memory, site->place.offset), h->seat)) {
        counts->at[access->level][access_events[events[side].prefetch]
                                  [find_line(h, side, site, false)]]++;
    }
}

static bool fetches_repeat(const Hierarchy *h)
{
    return h->line.low_mask >= MAX_FETCH_BYTES;
}

/*
 * The slow path for one access. An access that spans lines counts once, by its
 * slowest line, and is translated only on its first page.
 */
static __attribute__((noinline))
void access_slow(Hierarchy *h, const struct qemu_pmu_access *access,
                 struct qemu_pmu_counts *counts)
{
    int side = access->kind == QEMU_PMU_FETCH;
    uint64_t line = access->address >> h->line.bits;
    unsigned more = ((access->address & h->line.low_mask) + access->size - 1) >>
                    h->line.bits;
    Supplier slowest = L1;
    Site site;

    /* Count a line once, however translation blocks divide it. */
    if (side == CODE && fetches_repeat(h)) {
        if (h->fetched_line == (access->address | h->line.low_mask)) {
            return;
        }
        h->fetched_line = access->address | h->line.low_mask;
    }
    /* Start the host's own cache misses on these sets early. */
    __builtin_prefetch(cache_set(h->l2, line));
    __builtin_prefetch(cache_set(h->l2, line + 1));
    site = find_site(h, access->address, access, NULL);
    if (is_shared(h, &site)) {
        __builtin_prefetch(memory_holders(&h->machine->memory,
                                          site.place.offset));
    }
    translate(h, side, &site, access, counts);
    for (;;) {
        Supplier supplier = find_line(h, side, &site,
                                      access->kind == QEMU_PMU_STORE);

        slowest = MAX(slowest, supplier);
        if (!more--) {
            break;
        }
        next_line(h, &site, false, access);
    }
    if (slowest == L1) {
        counts->at[access->level][access_events[access->kind][L1]]++;
        return;
    }
    count_event(h, counts, access, access_events[access->kind][slowest]);
    if (h->prefetch && slowest != WRITER) {
        prefetch(h, side, &site, access, counts);
    }
}

/*
 * The fast path: consume accesses while their hints hit and their privilege
 * level stays the same, and return the next access. The host can't predict the
 * order of fetches, loads and stores, so all three share one branch-free path.
 */
static ALWAYS_INLINE const struct qemu_pmu_access *
take_hits(Hierarchy *h, const struct qemu_pmu_access *a,
          const struct qemu_pmu_access *end, uint64_t *tallies, bool may_repeat)
{
    const uint64_t low_mask = h->line.low_mask, line_mask = h->line.hint_mask;
    const uint64_t page_mask = h->tlb.page.hint_mask;
    uint64_t now = h->now, sum = *tallies;

    do {
        uint64_t address = a->address, tag = address | low_mask;
        size_t path = path_of(a), size = small_fields(a) & 0xfff;
        Way *line = h->lines[path][address >> LINE_HINT_SHIFT & line_mask];
        Entry *page = h->pages[path][address >> PAGE_HINT_SHIFT & page_mask];
        uint64_t unit = h->units[path];

        if (__builtin_expect_with_probability(
                line->tag != tag || !tlb_covers(page, address) ||
                tag - address < size - 1, 0, 0.99)) {
            break;
        }
        line->last_use = page->last_use = ++now;
        sum += unit;
        if (may_repeat) {
            uint64_t fetch = -(unit & 1);

            sum -= fetch & (tag == h->fetched_line);
            h->fetched_line ^= (h->fetched_line ^ tag) & fetch;
        }
    } while (++a < end);

    h->now = now;
    *tallies = sum;
    return a;
}

static void count_hits(const Hierarchy *h, uint64_t tallies,
                       struct qemu_pmu_counts *counts)
{
    for (int kind = QEMU_PMU_FETCH; kind <= QEMU_PMU_STORE; kind++) {
        counts->at[h->level][QEMU_PMU_ACCESS(kind, QEMU_PMU_L1)] +=
            tallies >> kind * TALLY_BITS & MAX_TALLY;
    }
}

/*
 * Clear the tags of the L1 sets that other CPUs have poked. A poke gives the
 * low bits of a line number, which are the same in the virtual address.
 */
static void apply_pokes(Hierarchy *h, Seat *seat)
{
    uint64_t bits = __atomic_exchange_n(&seat->pokes, 0, __ATOMIC_ACQUIRE);
    FirstLevel *l1 = &h->l1[DATA];

    for (; bits; bits &= bits - 1) {
        for (uint64_t set = __builtin_ctzll(bits) & l1->set_mask;
             set <= l1->set_mask; set += h->machine->coherence.poke_span) {
            for (uint32_t way = 0; way < l1->ways; way++) {
                l1->sets[set * l1->ways + way].tag = NO_TAG;
            }
        }
    }
}

void hierarchy_run(Hierarchy *h, const struct qemu_pmu_access *accesses,
                   size_t n, struct qemu_pmu_counts *counts)
{
    const struct qemu_pmu_access *a = accesses, *end = accesses + n;
    Seat *seat = &h->machine->coherence.seats[h->seat];
    uint64_t tallies = 0;

    g_assert(n <= MAX_TALLY);
    if (LOAD(&seat->pokes)) {
        apply_pokes(h, seat);
    }
    while (a < end) {
        if (!fetches_repeat(h)) {
            a = take_hits(h, a, end, &tallies, false);
        } else if (h->l1[CODE].set_mask) {
            /*
             * Not with a single set, whose LRU order a repeat could change.
             */
            a = take_hits(h, a, end, &tallies, true);
        }
        if (a < end && a->level != h->level) {
            count_hits(h, tallies, counts);
            tallies = 0;
            choose_level(h, a->level);
        } else if (a < end) {
            access_slow(h, a++, counts);
        }
    }
    count_hits(h, tallies, counts);
    STORE(&seat->clock, h->now);
}

void hierarchy_flush(Hierarchy *h, uint64_t first, uint64_t last)
{
    tlb_flush(&h->tlb, first, last);
    h->flushes++;

    /* A flush covers a whole page of unknown size, so assume the largest. */
    first >>= QEMU_PMU_MAX_PAGE_BITS;
    last >>= QEMU_PMU_MAX_PAGE_BITS;
    for (int side = 0; side < SIDES; side++) {
        Way *way = h->l1[side].sets;
        Way *end = way + first_level_size(&h->l1[side]);

        for (; way < end; way++) {
            bool is_inside = (way->tag >> QEMU_PMU_MAX_PAGE_BITS) - first <=
                             last - first;

            way->tag = is_inside ? NO_TAG : way->tag;
        }
    }
}
