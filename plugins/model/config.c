/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Parse the model's options, and fill in their defaults */


#include "config.h"

#define KIB (1 << 10)
#define MIB (1 << 20)
#define GIB (1 << 30)

#define MIN_LINE_BYTES  16
#define MAX_LINE_BYTES  256
#define MAX_WAYS        1024
#define MAX_ENTRIES     MIB
/* An access can incur two penalties, whose sum must fit the engine's limit. */
#define MAX_PENALTY     500

static const Config defaults = {
    .itlb = { 64, 4 },
    .dtlb = { 64, 4 },
    .l2tlb = { 2048, 8 },
    .policy = POLICY_LRU,
    .prefetch = true,
    .history_bits = 12,
    .counters = 16 * KIB,
    .targets = 4 * KIB,
    .returns = 32,
    .penalty = {
        .tier = { 0, 10, 40, 200 },
        .contended = 80,
        .tlb_refill = 7,
        .tlb_walk = 50,
        .mispredict = 15,
    },
};

typedef enum Form { NUMBER, POWER_OF_TWO, CHOICE, CACHE, TLB } Form;

typedef struct Option {
    const char *key;
    size_t offset;
    Form form;
    uint32_t min, max;
    const char *choices;    /* in the order of their values */
} Option;

#define AT(field) offsetof(Config, field)

static const Option options[] = {
    { "l1i", AT(l1i), CACHE, 1, GIB },
    { "l1d", AT(l1d), CACHE, 1, GIB },
    { "l2", AT(l2), CACHE, 1, GIB },
    { "llc", AT(llc), CACHE, 1, GIB },
    { "line", AT(line_bytes), POWER_OF_TWO, MIN_LINE_BYTES, MAX_LINE_BYTES },
    { "policy", AT(policy), CHOICE, .choices = "lru|fifo|random" },
    { "prefetch", AT(prefetch), CHOICE, .choices = "off|next-line" },
    { "itlb", AT(itlb), TLB, 1, MAX_ENTRIES },
    { "dtlb", AT(dtlb), TLB, 1, MAX_ENTRIES },
    { "l2tlb", AT(l2tlb), TLB, 1, MAX_ENTRIES },
    { "page", AT(page_bytes), POWER_OF_TWO, KIB, GIB },
    { "history", AT(history_bits), NUMBER, 0, 20 },
    { "counters", AT(counters), POWER_OF_TWO, 1, MAX_ENTRIES },
    { "targets", AT(targets), POWER_OF_TWO, 1, MAX_ENTRIES },
    { "returns", AT(returns), POWER_OF_TWO, 1, MAX_ENTRIES },
    { "timing", AT(timing), CHOICE, .choices = "off|on" },
    { "l2-cycles", AT(penalty.tier[QEMU_PMU_L2]), NUMBER, 0, MAX_PENALTY },
    { "llc-cycles", AT(penalty.tier[QEMU_PMU_LLC]), NUMBER, 0, MAX_PENALTY },
    { "memory-cycles", AT(penalty.tier[QEMU_PMU_MEMORY]), NUMBER, 0,
      MAX_PENALTY },
    { "contended-cycles", AT(penalty.contended), NUMBER, 0, MAX_PENALTY },
    { "l2tlb-cycles", AT(penalty.tlb_refill), NUMBER, 0, MAX_PENALTY },
    { "walk-cycles", AT(penalty.tlb_walk), NUMBER, 0, MAX_PENALTY },
    { "mispredict-cycles", AT(penalty.mispredict), NUMBER, 0, MAX_PENALTY },
};

#define FOR_EACH_OPTION(o) \
    for (const Option *o = options; o < options + G_N_ELEMENTS(options); o++)

static bool is_power_of_two(uint32_t n)
{
    return n && !(n & (n - 1));
}

/* A number, which may end in K, M or G as in QEMU's own sizes. */
static bool parse_number(const char *text, uint32_t min, uint32_t max,
                         uint32_t *result)
{
    static const char suffixes[] = "KMG";
    g_autofree char *digits = g_ascii_strup(text, -1);
    char *last = digits + MAX(strlen(digits), 1) - 1;
    const char *suffix = *last ? strchr(suffixes, *last) : NULL;
    unsigned shift = suffix ? 10 * (suffix - suffixes + 1) : 0;
    guint64 number;

    if (suffix) {
        *last = '\0';
    }
    if (!g_ascii_string_to_unsigned(digits, 10, 0, max >> shift, &number,
                                    NULL)) {
        return false;
    }
    *result = number << shift;
    return *result >= min;
}

static char *parse_geometry(const Option *o, const char *text, Geometry *g)
{
    g_auto(GStrv) parts = g_strsplit(text, "/", 0);

    if (g_strv_length(parts) != 2 ||
        !parse_number(parts[0], o->min, o->max, &g->size) ||
        !parse_number(parts[1], 1, MAX_WAYS, &g->ways)) {
        return g_strdup_printf("takes %s, with at most %d ways",
                               o->form == CACHE ?
                               "BYTES/WAYS, such as 32K/8, up to 1G" :
                               "ENTRIES/WAYS, such as 64/4, up to 1M",
                               MAX_WAYS);
    }
    if (g->size % g->ways || !is_power_of_two(g->size / g->ways)) {
        return g_strdup("needs its size over its ways to be a power of two");
    }
    return NULL;
}

static char *parse_value(const Option *o, const char *text, void *field)
{
    g_auto(GStrv) choices = g_strsplit(o->choices ?: "", "|", 0);
    uint32_t *number = field;

    switch (o->form) {
    case CACHE:
    case TLB:
        return parse_geometry(o, text, field);
    case CHOICE:
        for (*number = 0; choices[*number]; ++*number) {
            if (!g_ascii_strcasecmp(choices[*number], text)) {
                return NULL;
            }
        }
        return g_strdup_printf("takes one of %s", o->choices);
    default:
        if (parse_number(text, o->min, o->max, number) &&
            (o->form == NUMBER || is_power_of_two(*number))) {
            return NULL;
        }
        return g_strdup_printf("takes %s from %u to %u", o->form == NUMBER ?
                               "a number" : "a power of two", o->min, o->max);
    }
}

static char *parse_word(Config *config, const char *word)
{
    g_auto(GStrv) pair = g_strsplit(word, "=", 2);
    g_autoptr(GString) keys = g_string_new(NULL);

    FOR_EACH_OPTION(o) {
        if (!g_strcmp0(pair[0], o->key) && pair[1]) {
            g_autofree char *error = parse_value(o, pair[1],
                                                 (char *)config + o->offset);

            return error ? g_strdup_printf("%s: %s %s", word, o->key, error)
                         : NULL;
        }
        g_string_append_printf(keys, " %s", o->key);
    }
    return g_strdup_printf("%s: the options are%s", word, keys->str);
}

/* No CPU exists yet, so unless line= is given, assume the largest line size. */
static char *check_lines_fit(const Config *config)
{
    uint32_t line = config->line_bytes ?: MAX_LINE_BYTES;

    FOR_EACH_OPTION(o) {
        const Geometry *g = (const void *)((const char *)config + o->offset);

        if (o->form == CACHE && g->size && g->size / g->ways < line) {
            return g_strdup_printf("%s: a way of %u bytes is less than a line "
                                   "of %s%u; choose a smaller line=", o->key,
                                   g->size / g->ways,
                                   config->line_bytes ? "" : "up to ", line);
        }
    }
    return NULL;
}

char *config_parse(Config *config, int count, char **words)
{
    *config = defaults;
    for (int i = 0; i < count; i++) {
        char *error = parse_word(config, words[i]);

        if (error) {
            return error;
        }
    }
    config->has_one_page_size = config->page_bytes;
    return check_lines_fit(config);
}

static void complete_cache(Geometry *g, struct qemu_pmu_cache told,
                           Geometry fallback, uint32_t line_bytes)
{
    uint32_t way_bytes;

    if (g->size) {
        return;
    }
    g->size = told.bytes >= line_bytes ? told.bytes : fallback.size;
    /* If the sets aren't a power of two, keep the size and add ways. */
    way_bytes = MAX(g->size / (told.ways ?: fallback.ways), line_bytes);
    way_bytes = 1u << g_bit_nth_msf(way_bytes, -1);
    g->ways = g->size / way_bytes;
    g->size = g->ways * way_bytes;
}

void config_complete(Config *config, const struct qemu_pmu_cpu *cpu)
{
    uint32_t line = config->line_bytes ?: cpu->line_bytes;

    if (!is_power_of_two(line) || line > MAX_LINE_BYTES) {
        line = 64;
    }
    config->line_bytes = line;
    config->page_bytes = config->page_bytes ?: cpu->page_bytes;
    complete_cache(&config->l1i, cpu->l1i, (Geometry) { 32 * KIB, 8 }, line);
    complete_cache(&config->l1d, cpu->l1d, (Geometry) { 32 * KIB, 8 }, line);
    complete_cache(&config->l2, cpu->l2, (Geometry) { MIB, 8 }, line);
    complete_cache(&config->llc, cpu->llc, (Geometry) { 32 * MIB, 16 }, line);
}

void config_list_penalties(const Config *config, uint16_t *penalties)
{
    const struct Penalties *p = &config->penalty;

    for (int kind = QEMU_PMU_FETCH; kind <= QEMU_PMU_STORE; kind++) {
        for (int tier = QEMU_PMU_L1; tier <= QEMU_PMU_MEMORY; tier++) {
            penalties[QEMU_PMU_ACCESS(kind, tier)] = p->tier[tier];
        }
    }
    penalties[QEMU_PMU_CONTENDED_LOAD] = p->contended;
    penalties[QEMU_PMU_CONTENDED_STORE] = p->contended;
    penalties[QEMU_PMU_ITLB_REFILL] = p->tlb_refill;
    penalties[QEMU_PMU_DTLB_REFILL] = p->tlb_refill;
    penalties[QEMU_PMU_ITLB_WALK] = p->tlb_walk;
    penalties[QEMU_PMU_DTLB_WALK] = p->tlb_walk;
    penalties[QEMU_PMU_DIRECTION_MISS] = p->mispredict;
    penalties[QEMU_PMU_TARGET_MISS] = p->mispredict;
    penalties[QEMU_PMU_RETURN_MISS] = p->mispredict;
}

uint32_t config_max_stall(const Config *config)
{
    const struct Penalties *p = &config->penalty;
    uint32_t slowest = p->contended;

    for (int tier = QEMU_PMU_L1; tier <= QEMU_PMU_MEMORY; tier++) {
        slowest = MAX(slowest, p->tier[tier]);
    }
    slowest += MAX(p->tlb_refill, p->tlb_walk);
    return config->timing ? MAX(slowest, p->mispredict) : 0;
}
