/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The trace unit's resources: its counters and sequencer, and the selectors
 * that derive events from them and from the comparators.
 *
 * Resources act on every cycle, but in most cycles they only count down. So
 * consecutive cycles with the same effect are simulated as one step.
 */

#include "qemu/osdep.h"
#include "etm4-internal.h"

FIELD(EVENT, SELECTOR, 0, 5)
FIELD(EVENT, PAIR, 0, 4)
FIELD(EVENT, IS_PAIR, 7, 1)

enum { EVENT_FALSE, EVENT_TRUE };
enum {
    GROUP_SIGNALS = 2,
    GROUP_ADDRESSES = 4,
    GROUP_RANGES,
    GROUP_CONTEXT_IDS,
    GROUP_VMIDS,
};

/*
 * A mask of signals has bit n set if counter n is at zero, and this bit for the
 * sequencer's state.
 */
#define SIGNAL_OF_STATE(state) BIT(4 + (state))

#define FREE_RUNNING (R_TRCCNTCTLR_RLDSELF_MASK | EVENT_TRUE)

/* The effect of one cycle, and for how many cycles at most it repeats */
typedef struct Step {
    uint32_t values[ETM4_COUNTERS];
    unsigned state;
    unsigned decremented;   /* a mask of counters */
    uint64_t cycles;
    ETM4Verdict verdict;
} Step;

static bool selector_fires(const ETM4 *t, unsigned n, const ETM4Run *run,
                           unsigned signals)
{
    uint32_t control, selected;
    uint64_t entry;
    ETM4Run hits;
    bool fires = false;

    if (n <= EVENT_TRUE || n >= ETM4_SELECTORS) {
        return n == EVENT_TRUE;
    }
    control = t->regs[R_TRCRSCTLR + n];
    selected = FIELD_EX32(control, TRCRSCTLR, SELECT);

    switch (FIELD_EX32(control, TRCRSCTLR, GROUP)) {
    case GROUP_SIGNALS:
        fires = selected & signals;
        break;
    case GROUP_ADDRESSES:
        fires = etm4_passes_addresses(t, selected, run, &hits);
        break;
    case GROUP_RANGES:
        fires = etm4_in_ranges(t, selected, run, false, &entry);
        break;
    case GROUP_CONTEXT_IDS:
        fires = etm4_matches_context_id(t, selected);
        break;
    case GROUP_VMIDS:
        fires = etm4_matches_vmid(t, selected);
        break;
    }
    return fires ^ FIELD_EX32(control, TRCRSCTLR, INV);
}

static bool event_fires(const ETM4 *t, uint8_t event, const ETM4Run *run,
                        unsigned signals)
{
    unsigned n = 2 * FIELD_EX32(event, EVENT, PAIR);

    if (!FIELD_EX32(event, EVENT, IS_PAIR)) {
        return selector_fires(t, FIELD_EX32(event, EVENT, SELECTOR), run,
                              signals);
    }
    return n < ETM4_SELECTORS &&
           (selector_fires(t, n, run, signals) &&
            selector_fires(t, n + 1, run, signals)) ^
           FIELD_EX32(t->regs[R_TRCRSCTLR + n], TRCRSCTLR, PAIRINV);
}

static bool reloads_itself(const ETM4 *t, unsigned n)
{
    return t->regs[R_TRCCNTCTLR + n] & R_TRCCNTCTLR_RLDSELF_MASK;
}

/*
 * The signals that persist from cycle to cycle. A self-reloading counter is not
 * among them, since it signals only in the cycle in which it reloads.
 */
static unsigned level_signals(const ETM4 *t, const uint32_t *values,
                              unsigned state)
{
    unsigned signals = SIGNAL_OF_STATE(state);

    for (unsigned n = 0; n < ETM4_COUNTERS; n++) {
        signals |= (!values[n] && !reloads_itself(t, n)) << n;
    }
    return signals;
}

/* The sequencer can pass several states in a cycle. Forward has priority. */
static unsigned next_state(const ETM4 *t, const ETM4Run *at, unsigned signals)
{
    const uint32_t *events = &t->regs[R_TRCSEQEVR];
    unsigned old = ETM4_FIELD(t, TRCSEQSTR, STATE), state = old;

    if (event_fires(t, t->regs[R_TRCSEQRSTEVR], at, signals)) {
        return 0;
    }
    while (state < ETM4_STATES - 1 &&
           event_fires(t, FIELD_EX32(events[state], TRCSEQEVR, FORWARD), at,
                       signals)) {
        state++;
    }
    while (state && state <= old &&
           event_fires(t, FIELD_EX32(events[state - 1], TRCSEQEVR, BACKWARD),
                       at, signals) &&
           !event_fires(t, FIELD_EX32(events[state - 1], TRCSEQEVR, FORWARD),
                        at, signals)) {
        state--;
    }
    return state;
}

/* Returns a mask of the counters that reload themselves in this cycle. */
static unsigned count_down(const ETM4 *t, const ETM4Run *at, unsigned signals,
                           Step *step)
{
    unsigned wrapped = 0;

    for (unsigned n = 0; n < ETM4_COUNTERS; n++) {
        uint32_t control = t->regs[R_TRCCNTCTLR + n];
        bool counts = event_fires(t, FIELD_EX32(control, TRCCNTCTLR, CNTEVENT),
                                  at, signals | wrapped) ||
                      (FIELD_EX32(control, TRCCNTCTLR, CNTCHAIN) && wrapped);

        step->values[n] = t->regs[R_TRCCNTVR + n];
        if (counts && step->values[n]) {
            step->values[n]--;
            step->decremented |= BIT(n);
        } else if (counts && reloads_itself(t, n)) {
            wrapped |= BIT(n);
        }
    }
    return wrapped;
}

/* Work out one cycle's effect. @at is one instruction, or empty for a stall. */
static Step plan_step(const ETM4 *t, const ETM4Run *at)
{
    const uint32_t *values = &t->regs[R_TRCCNTVR];
    unsigned before = level_signals(t, values,
                                    ETM4_FIELD(t, TRCSEQSTR, STATE));
    Step step = { .cycles = UINT64_MAX };
    unsigned wrapped = count_down(t, at, before, &step);
    unsigned signals = before | wrapped, after;

    for (unsigned n = 0; n < ETM4_COUNTERS; n++) {
        uint8_t reload = FIELD_EX32(t->regs[R_TRCCNTCTLR + n], TRCCNTCTLR,
                                    RLDEVENT);

        if ((wrapped & BIT(n)) || event_fires(t, reload, at, signals)) {
            step.values[n] = t->regs[R_TRCCNTRLDVR + n];
            step.decremented &= ~BIT(n);
        }
        if (step.values[n] != values[n]) {
            step.cycles = step.decremented & BIT(n)
                          ? MIN(step.cycles, MAX(step.values[n], 1)) : 1;
        }
    }
    step.state = next_state(t, at, signals);
    after = level_signals(t, step.values, step.state);
    if (wrapped || after != before) {
        step.cycles = 1;
    }
    step.verdict = (ETM4Verdict) {
        /* Use the new signals, to trace the instruction that opens a window. */
        .traced = event_fires(t, ETM4_FIELD(t, TRCVICTLR, EVENT), at,
                              after | wrapped),
        .timestamp = event_fires(t, t->regs[R_TRCTSCTLR], at, signals),
        .event = event_fires(t, t->regs[R_TRCEVENTCTL0R], at, signals),
    };
    return step;
}

static void take_step(ETM4 *t, const Step *step, uint64_t cycles)
{
    for (unsigned n = 0; n < ETM4_COUNTERS; n++) {
        t->regs[R_TRCCNTVR + n] = step->values[n] -
                                  (step->decremented & BIT(n) ? cycles - 1 : 0);
    }
    t->regs[R_TRCSEQSTR] = step->state;
}

static ETM4Verdict evaluate_in_steps(ETM4 *t, ETM4Run run)
{
    ETM4Verdict verdict = { };

    while (etm4_cycles_of(&run)) {
        ETM4Run at = run.stalls ? (ETM4Run) { ETM4_NO_INSNS }
                                : (ETM4Run) { run.first, run.first };
        Step step = plan_step(t, &at);
        uint64_t cycles = MIN(step.cycles, run.stalls ?: etm4_cycles_of(&run));

        if (step.verdict.traced && !verdict.traced) {
            verdict.traced = true;
            verdict.trace_from = run.first;
        }
        verdict.timestamp |= step.verdict.timestamp;
        verdict.event |= step.verdict.event;
        if (run.stalls) {
            run.stalls -= cycles;
        } else {
            cycles = MIN(cycles, etm4_comparator_distance(t, run.first));
            run.first += cycles * ETM4_INSN_SIZE;
        }
        take_step(t, &step, cycles);
    }
    return verdict;
}

/*
 * The shortcut for a unit that etm4_is_steady(). perf makes a counter wrap on
 * every other cycle, which would be slow to simulate step by step.
 */
static ETM4Verdict evaluate_steady(ETM4 *t, const ETM4Run *run)
{
    uint32_t *values = &t->regs[R_TRCCNTVR];
    uint64_t cycles = etm4_cycles_of(run);
    unsigned signals = level_signals(t, values,
                                     ETM4_FIELD(t, TRCSEQSTR, STATE));

    for (unsigned n = 0; n < ETM4_COUNTERS; n++) {
        uint64_t reload = t->regs[R_TRCCNTRLDVR + n];

        if (reloads_itself(t, n) && cycles > values[n]) {
            values[n] = reload - (cycles - values[n] - 1) % (reload + 1);
            signals |= BIT(n);
        } else if (reloads_itself(t, n)) {
            values[n] -= cycles;
        }
    }
    return (ETM4Verdict) {
        .traced = true,
        .timestamp = event_fires(t, t->regs[R_TRCTSCTLR], run, signals),
    };
}

ETM4Verdict etm4_evaluate(ETM4 *t, const ETM4Run *run)
{
    ETM4Verdict verdict = t->steady ? evaluate_steady(t, run)
                                    : evaluate_in_steps(t, *run);
    uint64_t from = 0;

    verdict.traced &= etm4_filter_run(t, *run, &from);
    verdict.trace_from = MAX(verdict.trace_from, from);
    return verdict;
}

uint64_t etm4_quiet_cycles(const ETM4 *t, bool *traced)
{
    Step step = plan_step(t, &(ETM4Run) { ETM4_NO_INSNS });

    *traced = step.verdict.traced && !etm4_excludes_el(t);
    return step.verdict.timestamp || step.verdict.event ? 0 : step.cycles;
}

bool etm4_is_plain(const ETM4 *t)
{
    for (unsigned n = EVENT_TRUE + 1; n < ETM4_SELECTORS; n++) {
        if (FIELD_EX32(t->regs[R_TRCRSCTLR + n], TRCRSCTLR, GROUP) >=
            GROUP_ADDRESSES) {
            return false;
        }
    }
    return ETM4_FIELD(t, TRCVICTLR, SSSTATUS) &&
           !t->regs[R_TRCVIIECTLR] && !t->regs[R_TRCVISSCTLR] &&
           !ETM4_FIELD(t, TRCBBCTLR, RANGE);
}

bool etm4_is_steady(const ETM4 *t)
{
    uint32_t events = t->regs[R_TRCEVENTCTL0R] | t->regs[R_TRCSEQRSTEVR];

    for (unsigned n = 0; n < ETM4_STATES - 1; n++) {
        events |= t->regs[R_TRCSEQEVR + n];
    }
    for (unsigned n = 0; n < ETM4_COUNTERS; n++) {
        if (t->regs[R_TRCCNTCTLR + n] != FREE_RUNNING) {
            events |= t->regs[R_TRCCNTCTLR + n];
        }
    }
    return !events && ETM4_FIELD(t, TRCVICTLR, EVENT) == EVENT_TRUE;
}
