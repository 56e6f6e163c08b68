/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The trace unit's resources, which decide what is traced: address comparators,
 * the counter, resource selectors, and the ViewInst function.
 *
 * They are evaluated once per run of instructions. An address range excludes
 * its upper address, which is how Linux programs one.
 */

#include "qemu/osdep.h"
#include "qemu/bitops.h"
#include "etm4-internal.h"

FIELD(EVENT, SELECTOR, 0, 5)
FIELD(EVENT, PAIR, 0, 4)
FIELD(EVENT, IS_PAIR, 7, 1)

enum { EVENT_FALSE, EVENT_TRUE };
enum { GROUP_COUNTERS = 2, GROUP_ADDRESSES = 4, GROUP_RANGES = 5 };

static uint64_t comparator_value(const ETM4 *t, unsigned n)
{
    const uint32_t *halves = &t->regs[R_TRCACVR + 2 * n];

    return deposit64(halves[0], 32, 32, halves[1]);
}

static bool comparator_applies(const ETM4 *t, unsigned n)
{
    uint32_t attributes = t->regs[R_TRCACATR + 2 * n];

    return !(FIELD_EX32(attributes, TRCACATR, EXLEVEL_NS) & BIT(t->context.el));
}

/* Find the first and last of the addresses @selected that @run passes. */
static bool passes_addresses(const ETM4 *t, unsigned selected,
                             const ETM4Run *run, ETM4Run *hits)
{
    *hits = (ETM4Run) { .first = UINT64_MAX };
    for (unsigned n = 0; selected >> n && n < ETM4_COMPARATORS; n++) {
        uint64_t address = comparator_value(t, n) & ~3ULL;

        if ((selected & BIT(n)) && comparator_applies(t, n) &&
            address >= run->first && address <= run->last) {
            hits->first = MIN(hits->first, address);
            hits->last = MAX(hits->last, address);
        }
    }
    return hits->first <= hits->last;
}

/* Whether one of the ranges @selected holds all of @run, or just some. */
static bool in_ranges(const ETM4 *t, unsigned selected, const ETM4Run *run,
                      bool all, uint64_t *entry)
{
    *entry = UINT64_MAX;
    for (unsigned n = 0; selected >> n && n < ETM4_ADDRESS_RANGES; n++) {
        uint64_t low = ROUND_UP(comparator_value(t, 2 * n), 4);
        uint64_t high = comparator_value(t, 2 * n + 1);
        uint64_t first = MAX(run->first, low);

        if ((selected & BIT(n)) && comparator_applies(t, 2 * n) &&
            (all ? run->first >= low && run->last < high
                 : first <= run->last && first < high)) {
            *entry = MIN(*entry, first);
        }
    }
    return *entry != UINT64_MAX;
}

static bool selector_fires(const ETM4 *t, unsigned n, const ETM4Run *run,
                           bool counter_at_zero)
{
    uint32_t control, selected;
    uint64_t entry;
    ETM4Run hits;
    bool fires;

    if (n <= EVENT_TRUE || n >= ETM4_SELECTORS) {
        return n == EVENT_TRUE;
    }
    control = t->regs[R_TRCRSCTLR + n];
    selected = FIELD_EX32(control, TRCRSCTLR, SELECT);

    switch (FIELD_EX32(control, TRCRSCTLR, GROUP)) {
    case GROUP_COUNTERS:
        fires = (selected & 1) && counter_at_zero;
        break;
    case GROUP_ADDRESSES:
        fires = passes_addresses(t, selected, run, &hits);
        break;
    case GROUP_RANGES:
        fires = in_ranges(t, selected, run, false, &entry);
        break;
    default:
        fires = false;
        break;
    }
    return fires ^ FIELD_EX32(control, TRCRSCTLR, INV);
}

static bool event_fires(const ETM4 *t, uint8_t event, const ETM4Run *run,
                        bool counter_at_zero)
{
    unsigned n = 2 * FIELD_EX32(event, EVENT, PAIR);

    if (!FIELD_EX32(event, EVENT, IS_PAIR)) {
        return selector_fires(t, FIELD_EX32(event, EVENT, SELECTOR), run,
                              counter_at_zero);
    }
    return n < ETM4_SELECTORS &&
           (selector_fires(t, n, run, counter_at_zero) &&
            selector_fires(t, n + 1, run, counter_at_zero)) ^
           FIELD_EX32(t->regs[R_TRCRSCTLR + n], TRCRSCTLR, PAIRINV);
}

/* Returns whether the counter is at zero, or has passed it to reload. */
static bool advance_counter(ETM4 *t, const ETM4Run *run)
{
    uint32_t *value = &t->regs[R_TRCCNTVR];
    uint32_t reload = t->regs[R_TRCCNTRLDVR];
    uint8_t counted = ETM4_FIELD(t, TRCCNTCTLR, CNTEVENT);
    bool self_reload = ETM4_FIELD(t, TRCCNTCTLR, RLDSELF);
    bool resting = !*value && !self_reload;
    uint64_t steps;

    if (event_fires(t, ETM4_FIELD(t, TRCCNTCTLR, RLDEVENT), run, resting)) {
        *value = reload;
        return resting;
    }
    steps = counted == EVENT_TRUE ? run->cycles
                                  : event_fires(t, counted, run, resting);
    if (self_reload && steps > *value) {
        *value = reload - (steps - *value - 1) % (reload + 1ULL);
        return true;
    }
    *value -= MIN(steps, *value);
    return !*value && !self_reload;
}

/* The start/stop logic. It drops from @run what precedes a start point. */
static bool started(ETM4 *t, ETM4Run *run)
{
    bool was_started = ETM4_FIELD(t, TRCVICTLR, SSSTATUS);
    ETM4Run starts, stops;
    bool start = passes_addresses(t, ETM4_FIELD(t, TRCVISSCTLR, START), run,
                                  &starts);
    bool stop = passes_addresses(t, ETM4_FIELD(t, TRCVISSCTLR, STOP), run,
                                 &stops);

    if (start || stop) {
        t->regs[R_TRCVICTLR] = FIELD_DP32(t->regs[R_TRCVICTLR], TRCVICTLR,
                                          SSSTATUS,
                                          !stop || starts.last > stops.last);
    }
    if (start && !was_started) {
        run->first = starts.first;
    }
    return start || was_started;
}

bool etm4_excludes_el(const ETM4 *t)
{
    return ETM4_FIELD(t, TRCVICTLR, EXLEVEL_NS) & BIT(t->context.el);
}

static bool view_inst(ETM4 *t, ETM4Run run, uint64_t *from)
{
    unsigned include = ETM4_FIELD(t, TRCVIIECTLR, INCLUDE);
    unsigned exclude = ETM4_FIELD(t, TRCVIIECTLR, EXCLUDE);

    if (!started(t, &run) || etm4_excludes_el(t) ||
        in_ranges(t, exclude, &run, true, from)) {
        return false;
    }
    *from = run.first;
    return !include || in_ranges(t, include, &run, false, from);
}

ETM4Verdict etm4_judge(ETM4 *t, const ETM4Run *run)
{
    bool at_zero = advance_counter(t, run);
    ETM4Verdict verdict = {
        .timestamp = event_fires(t, t->regs[R_TRCTSCTLR], run, at_zero),
        .event = event_fires(t, t->regs[R_TRCEVENTCTL0R], run, at_zero),
    };

    verdict.traced =
        view_inst(t, *run, &verdict.trace_from) &&
        event_fires(t, ETM4_FIELD(t, TRCVICTLR, EVENT), run, at_zero);
    return verdict;
}

bool etm4_broadcasts(const ETM4 *t, uint64_t branch)
{
    ETM4Run run = { branch, branch };
    uint64_t entry;

    return ETM4_FIELD(t, TRCCONFIGR, BB) &&
           in_ranges(t, ETM4_FIELD(t, TRCBBCTLR, RANGE), &run, true, &entry) ==
           ETM4_FIELD(t, TRCBBCTLR, INCLUDE);
}

bool etm4_is_plain(const ETM4 *t)
{
    for (unsigned n = EVENT_TRUE + 1; n < ETM4_SELECTORS; n++) {
        if (FIELD_EX32(t->regs[R_TRCRSCTLR + n], TRCRSCTLR, GROUP) >=
            GROUP_ADDRESSES) {
            return false;
        }
    }
    return ETM4_FIELD(t, TRCVICTLR, EVENT) == EVENT_TRUE &&
           ETM4_FIELD(t, TRCVICTLR, SSSTATUS) &&
           !t->regs[R_TRCVIIECTLR] && !t->regs[R_TRCVISSCTLR] &&
           !ETM4_FIELD(t, TRCBBCTLR, RANGE) &&
           t->regs[R_TRCEVENTCTL0R] == EVENT_FALSE;
}
