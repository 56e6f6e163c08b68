/*
 * The model's tuned caches, against naive ones
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <string.h>

#include "hierarchy.h"

#define SEEDS       40
#define ACCESSES    5000
#define MAX_ENTRIES 256

/* No sets and no order: one list, with a time for each block. */
typedef struct Naive {
    uint64_t sets, ways, now;
    Policy policy;
    size_t count;
    struct {
        uint64_t block, time;
    } entries[MAX_ENTRIES];
} Naive;

static bool naive_access(Naive *c, uint64_t block)
{
    size_t rivals = 0, oldest = 0;

    c->now++;
    for (size_t i = 0; i < c->count; i++) {
        if (c->entries[i].block == block) {
            if (c->policy == POLICY_LRU) {
                c->entries[i].time = c->now;
            }
            return true;
        }
        if (c->entries[i].block % c->sets == block % c->sets &&
            (!rivals++ || c->entries[i].time < c->entries[oldest].time)) {
            oldest = i;
        }
    }
    oldest = rivals < c->ways ? c->count++ : oldest;
    c->entries[oldest].block = block;
    c->entries[oldest].time = c->now;
    return false;
}

static void naive_remove(Naive *c, uint64_t block)
{
    for (size_t i = 0; i < c->count; i++) {
        if (c->entries[i].block == block || block == UINT64_MAX) {
            c->entries[i--] = c->entries[--c->count];
        }
    }
}

/* Each process has its own RAM at every address, and some pages are large. */
static uint64_t process;

static struct qemu_pmu_place find(void *context, uint64_t address)
{
    return (struct qemu_pmu_place) {
        address % (1 << 20) + (process << 20), address & 1 << 16 ? 14 : 12
    };
}

static Machine *new_machine(void)
{
    static Machine machine;

    machine_destroy(&machine);
    return memset(&machine, 0, sizeof(machine));
}

static void add_cpu(Hierarchy *h, const Config *config, Machine *machine,
                    uint32_t index, uint32_t max_cpus)
{
    hierarchy_init(h, config, &(struct qemu_pmu_cpu) {
        .index = index, .max_cpus = max_cpus, .user_levels = 0xf, .find = find
    }, machine);
}

typedef struct Reference {
    const Config *config;
    Naive l1[2], tlb[2], l2, llc, l2tlb;
    uint64_t fetched_line;
    struct qemu_pmu_counts counts;
} Reference;

static int naive_tier(Reference *r, bool code, uint64_t line)
{
    line ^= process << 40;
    return naive_access(&r->l1[code], line) ? 0 :
           naive_access(&r->l2, line) ? 1 : naive_access(&r->llc, line) ? 2 : 3;
}

static uint64_t page_of(const Config *c, uint64_t address)
{
    uint64_t bits = c->has_one_page_size ? 10 : find(NULL, address).page_bits;

    return address >> bits | bits << 56;
}

static void reference_flush(Reference *r, uint64_t page)
{
    naive_remove(&r->tlb[0], page);
    naive_remove(&r->tlb[1], page);
    naive_remove(&r->l2tlb, page);
}

static void reference_access(Reference *r, const struct qemu_pmu_access *a)
{
    const Config *c = r->config;
    bool code = a->kind == QEMU_PMU_FETCH;
    uint64_t *counts = r->counts.at[a->level];
    uint64_t *stall = &counts[QEMU_PMU_BACKEND_STALL - code];
    uint64_t line = a->address / c->line_bytes;
    uint64_t page = page_of(c, a->address);
    int tier = 0;

    if (code && line == r->fetched_line) {
        return;
    }
    r->fetched_line = code ? line : r->fetched_line;
    if (!naive_access(&r->tlb[code], page)) {
        bool walks = !naive_access(&r->l2tlb, page);

        counts[(code ? QEMU_PMU_ITLB_REFILL : QEMU_PMU_DTLB_REFILL) + walks]++;
        *stall += walks ? c->penalty.tlb_walk : c->penalty.tlb_refill;
    }
    for (; line * c->line_bytes < a->address + a->size; line++) {
        int found = naive_tier(r, code, line);

        tier = MAX(tier, found);
    }
    counts[4 * a->kind + tier]++;
    *stall += c->penalty.tier[tier];
    if (tier && c->prefetch && page_of(c, line * c->line_bytes) ==
                               page_of(c, line * c->line_bytes - 1)) {
        counts[4 * (QEMU_PMU_DATA_PREFETCH - code) +
               naive_tier(r, code, line)]++;
    }
}

static Geometry choose(GRand *rand, Naive *naive, uint32_t unit, Policy policy)
{
    *naive = (Naive) {
        .sets = 1 << g_rand_int_range(rand, 0, 5),
        .ways = g_rand_int_range(rand, 1, 13),
        .policy = policy,
    };
    return (Geometry) { naive->sets * naive->ways * unit, naive->ways };
}

static void choose_config(GRand *rand, Config *c, Reference *r)
{
    char *timing[] = { "timing=on" };

    g_assert_null(config_parse(c, 1, timing));
    c->line_bytes = 16 << g_rand_int_range(rand, 0, 4);
    c->page_bytes = 1024;
    c->has_one_page_size = g_rand_boolean(rand);
    c->policy = g_rand_boolean(rand) ? POLICY_LRU : POLICY_FIFO;
    c->prefetch = g_rand_boolean(rand);
    *r = (Reference) { .config = c, .fetched_line = UINT64_MAX };
    c->l1d = choose(rand, &r->l1[0], c->line_bytes, c->policy);
    c->l1i = choose(rand, &r->l1[1], c->line_bytes, c->policy);
    c->l2 = choose(rand, &r->l2, c->line_bytes, c->policy);
    c->llc = choose(rand, &r->llc, c->line_bytes, c->policy);
    c->dtlb = choose(rand, &r->tlb[0], 1, POLICY_LRU);
    c->itlb = choose(rand, &r->tlb[1], 1, POLICY_LRU);
    c->l2tlb = choose(rand, &r->l2tlb, 1, POLICY_LRU);
}

static void check_seed(uint32_t seed)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
    static struct qemu_pmu_access accesses[ACCESSES];
    static Reference reference;
    struct qemu_pmu_counts counts = { };
    uint64_t address = seed % 2 ? 0 : 0xffff800000000000;
    uint64_t fetched_piece = UINT64_MAX;
    Config config;
    static Hierarchy tuned;

    choose_config(rand, &config, &reference);
    for (int i = 0; i < ACCESSES; i++) {
        int kind = g_rand_int_range(rand, 0, 3);
        int reach = 1 << g_rand_int_range(rand, 1, 17);

        /* Mostly near the last one, so that every level has hits. */
        address ^= g_rand_int_range(rand, 0, reach);
        if (kind == QEMU_PMU_FETCH) {
            uint64_t piece = address / MIN(config.line_bytes, MAX_FETCH_BYTES);

            /* As from the engine */
            kind = piece == fetched_piece ? QEMU_PMU_LOAD : kind;
            fetched_piece = piece;
        }
        accesses[i] = (struct qemu_pmu_access) {
            address, kind ? 1 << g_rand_int_range(rand, 0, 8) : 1, kind,
            g_rand_int_range(rand, 0, 4)
        };
    }

    /* A CPU that shares nothing counts the same with others beside it. */
    add_cpu(&tuned, &config, new_machine(), 0, 1 + seed / 2 % 2);
    for (int done = 0, batch; done < ACCESSES; done += batch) {
        batch = g_rand_int_range(rand, 1, 200);
        batch = MIN(batch, ACCESSES - done);
        for (int i = done; i < done + batch; i++) {
            reference_access(&reference, &accesses[i]);
        }
        hierarchy_run(&tuned, accesses + done, batch, &counts);

        address = accesses[done + batch - 1].address;
        if (batch % 8 == 0) {
            process = !process;
            reference_flush(&reference, UINT64_MAX);
            hierarchy_flush(&tuned, 0, UINT64_MAX);
        } else if (batch % 2) {
            reference_flush(&reference, page_of(&config, address));
            hierarchy_flush(&tuned, address, address);
        }
    }
    g_assert_cmpmem(&counts, sizeof(counts), &reference.counts, sizeof(counts));
    hierarchy_destroy(&tuned);
}

static void test_against_reference(void)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        g_test_message("seed %u", seed);
        check_seed(seed);
    }
}

typedef struct Cpu {
    Hierarchy hierarchy;
    struct qemu_pmu_counts counts;
} Cpu;

static Cpu *start_cpus(void)
{
    static Cpu cpus[3];
    char *words[] = { "prefetch=off" };
    Machine *machine = new_machine();
    Config config;

    g_assert_null(config_parse(&config, 1, words));
    config_complete(&config, &(struct qemu_pmu_cpu) { .page_bytes = 4096 });
    for (int i = 0; i < G_N_ELEMENTS(cpus); i++) {
        hierarchy_destroy(&cpus[i].hierarchy);
        cpus[i].counts = (struct qemu_pmu_counts) { };
        add_cpu(&cpus[i].hierarchy, &config, machine, i, G_N_ELEMENTS(cpus));
    }
    return cpus;
}

/* Returns how many were contended. A lap is one access and @others. */
static int run_laps(Cpu *cpu, int kind, uint64_t address, int laps, int others)
{
    const uint64_t *counts = cpu->counts.at[0];
    const uint64_t own = 0x8000 + 64 * cpu->hierarchy.seat;
    int before = counts[QEMU_PMU_CONTENDED_LOAD] +
                 counts[QEMU_PMU_CONTENDED_STORE];

    for (int i = 0; i < laps * (1 + others); i++) {
        hierarchy_run(&cpu->hierarchy, &(struct qemu_pmu_access) {
            i % (1 + others) ? own : address, 8, kind
        }, 1, &cpu->counts);
    }
    return counts[QEMU_PMU_CONTENDED_LOAD] + counts[QEMU_PMU_CONTENDED_STORE] -
           before;
}

/* After each access, its CPU does so much else that no write is replayed. */
static void test_coherence(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(0);
    struct {
        enum { NEVER_HELD, LOST, VALID } copies[3];
        bool is_dirty;
    } lines[8] = { };
    Cpu *cpus = start_cpus();

    for (int i = 0; i < 600; i++) {
        int cpu = g_rand_int_range(rand, 0, 3);
        int n = g_rand_int_range(rand, 0, 8);
        int kind = g_rand_boolean(rand) ? QEMU_PMU_LOAD : QEMU_PMU_STORE;
        typeof(*lines) *line = &lines[n];

        g_assert_cmpint(run_laps(&cpus[cpu], kind, 64 * n + cpu * 8, 1, 1100),
                        ==, line->copies[cpu] == LOST ||
                        (line->copies[cpu] == NEVER_HELD && line->is_dirty));
        line->is_dirty &= line->copies[cpu] == VALID;
        for (int other = 0; other < 3 && kind == QEMU_PMU_STORE; other++) {
            line->copies[other] = MIN(line->copies[other], LOST);
            line->is_dirty = true;
        }
        line->copies[cpu] = VALID;
    }
}

static void test_writes_go_on_between_turns(void)
{
    Cpu *writer = start_cpus(), *reader = writer + 1;

    run_laps(reader, QEMU_PMU_LOAD, 0, 1, 0);
    run_laps(writer, QEMU_PMU_STORE, 0, 1000, 39);
    /* It has ten laps for each of the writer's. */
    g_assert_cmpint(abs(run_laps(reader, QEMU_PMU_LOAD, 0, 5000, 3) - 500), <,
                    5);
    /* The writer made only so many. */
    g_assert_cmpint(run_laps(reader, QEMU_PMU_LOAD, 0, 50000, 3), <, 500);

    run_laps(writer, QEMU_PMU_STORE, 0, 1000, 39);
    run_laps(writer, QEMU_PMU_STORE, 0, 1, 2000);
    g_assert_cmpint(run_laps(reader, QEMU_PMU_LOAD, 0, 5000, 3), ==, 1);
}

/* LRU misses each time on a loop that is one too long. Random mostly hits. */
static void test_random_policy(void)
{
    int cold = 0, warm = 0;
    Cache cache;

    cache_init(&cache, 1, 8, POLICY_RANDOM);
    for (int i = 0; i < 80; i++) {
        cold += !cache_access(&cache, i % 8);
    }
    for (int i = 0; i < 9000; i++) {
        warm += !cache_access(&cache, i % 9);
    }
    g_assert_cmpint(cold, ==, 8);
    g_assert_cmpint(warm, >=, 1000);
    g_assert_cmpint(warm, <, 3000);
    cache_destroy(&cache);
}

static void test_bad_options(void)
{
    static const struct {
        char *word;
        const char *complaint;
    } cases[] = {
        { "l1d=48K/8", "power of two" }, { "l1d=32K", "BYTES/WAYS" },
        { "l1d=32K/0", "BYTES/WAYS" }, { "l1d=", "BYTES/WAYS" },
        { "llc=4G/16", "up to 1G" }, { "l2=-1/1", "BYTES/WAYS" },
        { "l1i=1K/16", "less than a line" }, { "dtlb=96/4", "power of two" },
        { "line=48", "power of two" }, { "line=K", "from 16 to 256" },
        { "policy=mru", "lru|fifo|random" }, { "history=21", "0 to 20" },
        { "l3=1M/8", "the options are l1i" }, { "", "the options are" },
    };
    Config config;

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *error = config_parse(&config, 1,
                                              (char **)&cases[i].word);

        g_test_message("%s", cases[i].word);
        g_assert_nonnull(strstr(error ?: "", cases[i].complaint));
    }
}

static void test_options_win_over_the_cpu(void)
{
    char *words[] = { "l1d=48k/12", "policy=FIFO" };
    const struct qemu_pmu_cpu cpu = {
        .l1d = { 65536, 4 }, .l1i = { 49152, 8 }, .line_bytes = 128,
    };
    Config config;

    g_assert_null(config_parse(&config, 2, words));
    config_complete(&config, &cpu);
    g_assert_cmpuint(config.l1d.size, ==, 49152);
    g_assert_cmpuint(config.policy, ==, POLICY_FIFO);
    g_assert_cmpuint(config.line_bytes, ==, 128);
    g_assert_cmpuint(config.l1i.size, ==, 49152);
    g_assert_cmpuint(config.l1i.ways, ==, 12);
    g_assert_cmpuint(config.l2.size, ==, 1 << 20);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/model/reference", test_against_reference);
    g_test_add_func("/model/coherence", test_coherence);
    g_test_add_func("/model/replay", test_writes_go_on_between_turns);
    g_test_add_func("/model/random-policy", test_random_policy);
    g_test_add_func("/model/bad-options", test_bad_options);
    g_test_add_func("/model/options", test_options_win_over_the_cpu);
    return g_test_run();
}
