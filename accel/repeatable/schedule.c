/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The one thread of a repeatable machine, on which vCPUs take turns and the
 * guest's timers run.
 *
 * A turn consists of slices, which run without the BQL. Only the guest's own
 * actions and the engine's alarm end a slice. The host's requests wait until
 * then, and have no effect on the schedule.
 */

#include "qemu/osdep.h"
#include "accel/tcg/tcg-accel-ops.h"
#include "exec/cpu-common.h"
#include "qemu/main-loop.h"
#include "qemu/xxhash.h"
#include "internal.h"

/*
 * The longest turn, in cycles: for the only waking vCPU, which bounds the
 * host's wait; for one of several; and after another vCPU has been woken or
 * interrupted.
 */
#define LONE_TURN       (1 << 23)
#define SHARED_TURN     (1 << 18)
#define HURRIED_TURN    (1 << 13)

/*
 * A vCPU is spinning after this many pause hints, each this close to the last.
 */
#define SPIN_HINTS      8
#define SPIN_GAP        256
/* The time skipped when a spin ends a turn, so that delay loops end quickly. */
#define SPIN_NS         8000

/*
 * An instruction that always faults takes no cycle, so a count ends its turn.
 */
#define MAX_EXCEPTIONS  (1 << 16)

#define TIMER_JITTER_NS (1 << 13)
#define MAX_PHASE_NS    (10 * SCALE_MS)

/* A timer this late never fires, so that no guest can overflow the clock. */
#define NEVER           PMU_CLOCK_LIMIT

/* Release the BQL for a while after this many timers that woke no vCPU. */
#define MAX_IDLE_STEPS  4096

uint32_t pmu_schedule_seed;

static struct {
    CPUState *cpu;          /* NULL between turns */
    PMUCounter *cycles;
    uint64_t last_cycle;
    unsigned awake;
    bool others_interrupted;
    unsigned exceptions;
    unsigned hints;
    uint64_t cycle_of_hint;
} turn;

static struct {
    int64_t expiry;
    int64_t due;            /* the expiry, plus a jitter from the seed */
} timer = { NEVER, NEVER };

/* For each CPU index, the PMUCounter whose alarm ends that vCPU's slices. */
static GHashTable *cycle_counters;
static int last_index = -1;
static uint64_t draws;
static unsigned holds;
static unsigned idle_steps;
static bool in_slice;
static bool is_paced;
/* The host sleeps by the millisecond, so shorter waits add up to one. */
static int64_t unslept;
/* A vCPU that stopped at a breakpoint or a reset. The others wait for it. */
static CPUState *stopped_itself;

static uint64_t random_below(uint64_t limit)
{
    return qemu_xxhash64_4(pmu_schedule_seed, draws++, 0, 0) % limit;
}

void pmu_schedule_end_slice(void)
{
    if (!qemu_in_vcpu_thread()) {
        if (first_cpu) {
            qemu_cond_broadcast(first_cpu->halt_cond);
        }
    } else if (in_slice) {
        in_slice = false;
        cpu_exit(current_cpu);
    }
}

static void slice_alarm(PMUCounter *cycles, void *opaque)
{
    pmu_schedule_end_slice();
}

static void add_cpu(CPUState *cpu)
{
    PMUCounter *cycles = g_new(PMUCounter, 1);

    pmu_counter_init(cycles, cpu, slice_alarm, NULL);
    pmu_counter_select(cycles, PMU_EVENT_RUN_CYCLES, PMU_ALL_LEVELS);
    g_hash_table_insert(cycle_counters, GINT_TO_POINTER(cpu->cpu_index),
                        cycles);
}

void pmu_schedule_init(void)
{
    cycle_counters = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    pmu_become_clock_source(add_cpu);
}

void pmu_schedule_kick(CPUState *cpu)
{
    pmu_schedule_end_slice();
}

void pmu_schedule_note_interrupt(CPUState *cpu, int mask)
{
    tcg_handle_interrupt(cpu, mask);
    if (cpu != turn.cpu) {
        turn.others_interrupted = true;
        pmu_schedule_end_slice();
    }
}

void pmu_schedule_note_exception(CPUState *cpu, uint64_t pc, int number)
{
    pmu_fingerprint_add(cpu, pc, number);
    if (++turn.exceptions == MAX_EXCEPTIONS) {
        pmu_schedule_end_slice();
    }
}

void pmu_schedule_hold(void)
{
    holds++;
    pmu_schedule_end_slice();
}

void pmu_schedule_release(void)
{
    holds--;
    pmu_schedule_end_slice();
}

void pmu_schedule_pace(void)
{
    is_paced = true;
}

static bool is_awake(CPUState *cpu)
{
    return cpu->pmu.engine && cpu_can_run(cpu) &&
           (!cpu->halted || cpu_has_work(cpu));
}

static unsigned count_awake(void)
{
    unsigned count = 0;
    CPUState *cpu;

    CPU_FOREACH(cpu) {
        count += is_awake(cpu);
    }
    return count;
}

static CPUState *next_awake(void)
{
    CPUState *cpu, *first = NULL;

    CPU_FOREACH(cpu) {
        if (is_awake(cpu)) {
            if (cpu->cpu_index > last_index) {
                return cpu;
            }
            first = first ?: cpu;
        }
    }
    return first;
}

static bool begin_turn(void)
{
    CPUState *cpu = next_awake();

    if (!cpu) {
        return false;
    }
    turn = (typeof(turn)) { .cpu = cpu, .awake = count_awake() };
    turn.cycles = g_hash_table_lookup(cycle_counters,
                                      GINT_TO_POINTER(cpu->cpu_index));
    turn.last_cycle = pmu_engine_run_cycles(cpu) +
        (turn.awake > 1 ? 1 + random_below(SHARED_TURN) : LONE_TURN);
    pmu_clock_follow(cpu, turn.awake);
    pmu_engine_age_features(cpu);
    pmu_fingerprint_add(cpu, cpu->cc->get_pc(cpu), PMU_NEW_TURN);
    last_index = cpu->cpu_index;
    idle_steps = 0;
    return true;
}

static void end_turn(void)
{
    pmu_clock_follow(NULL, 0);
    turn.cpu = NULL;
}

void pmu_schedule_restart(void)
{
    end_turn();
    last_index = -1;
    draws = 0;
    timer.expiry = NEVER;
}

void pmu_schedule_shift_phase(void)
{
    pmu_clock_skip(random_below(MAX_PHASE_NS));
}

/*
 * On hardware a woken or interrupted vCPU runs at once, so shorten this turn.
 */
static void hurry_if_others_wait(void)
{
    unsigned awake = count_awake();

    if (awake > turn.awake || (turn.others_interrupted && awake > 1)) {
        turn.last_cycle = MIN(turn.last_cycle, 1 + random_below(HURRIED_TURN) +
                              pmu_engine_run_cycles(turn.cpu));
        turn.awake = awake;
        pmu_clock_follow(turn.cpu, awake);
    }
    turn.others_interrupted = false;
}

/*
 * Whether the slice goes on after @reason. POWER gives a pause hint at each
 * system call, so this has to be cheap.
 */
static bool slice_continues(CPUState *cpu, int reason)
{
    uint64_t cycle;

    if (reason == EXCP_ATOMIC) {
        cpu_exec_step_atomic(cpu);
    }
    if ((reason != EXCP_YIELD && reason != EXCP_HLT) || cpu->halted) {
        return false;
    }
    cycle = pmu_engine_run_cycles(cpu);
    turn.hints = cycle - turn.cycle_of_hint <= SPIN_GAP ? turn.hints + 1 : 1;
    turn.cycle_of_hint = cycle;
    return in_slice && turn.hints < SPIN_HINTS;
}

static int execute_without_bql(CPUState *cpu)
{
    int reason;

    in_slice = true;
    bql_unlock();
    do {
        reason = tcg_cpu_exec(cpu);
    } while (slice_continues(cpu, reason));
    bql_lock();
    in_slice = false;
    return reason;
}

static void run_slice(void)
{
    CPUState *cpu = turn.cpu;
    PMUCounter *cycles = turn.cycles;
    uint64_t end = MIN(turn.last_cycle, pmu_clock_cycle_at(timer.due));
    uint64_t cycle = pmu_engine_run_cycles(cpu);
    int reason;

    /* Setting an alarm costs far more than a short slice does. */
    if (!cycles->alarm_set || cycles->alarm_base + cycles->alarm_delay != end) {
        pmu_counter_set_alarm(cycles, end - MIN(cycle, end));
    }
    current_cpu = cpu;
    reason = execute_without_bql(cpu);
    cycle = pmu_engine_run_cycles(cpu);

    if (reason == EXCP_DEBUG) {
        cpu_handle_guest_debug(cpu);
    }
    if (cpu->stop || cpu->stopped) {
        stopped_itself = cpu;
    }
    if (cpu->halted || cycle >= turn.last_cycle) {
        end_turn();
    } else if (turn.exceptions >= MAX_EXCEPTIONS || turn.hints >= SPIN_HINTS) {
        pmu_clock_skip(SPIN_NS / turn.awake);
        end_turn();
    }
}

static bool timer_is_due(void)
{
    int64_t now = pmu_clock_read();
    int64_t wait = timerlist_deadline_ns(main_loop_tlg.tl[QEMU_CLOCK_VIRTUAL]);

    if (wait < 0 || wait >= NEVER - now) {
        timer.expiry = timer.due = NEVER;
    } else if (wait ? now + wait != timer.expiry : now < timer.expiry) {
        timer.expiry = now + wait;
        timer.due = timer.expiry + qemu_xxhash64_4(
            pmu_schedule_seed, timer.expiry, 1, 0) % TIMER_JITTER_NS;
    }
    return now >= timer.due;
}

static void pass_idle_time(void)
{
    QemuCond *woken = first_cpu->halt_cond;
    int64_t wait = timer.due - pmu_clock_read();

    if (is_paced && unslept + wait >= SCALE_MS) {
        int64_t start = get_clock();

        qemu_cond_timedwait_bql(woken, qemu_timeout_ns_to_ms(wait));
        pmu_clock_skip(MIN(wait, get_clock() - start));
        unslept = 0;
    } else if (is_paced) {
        pmu_clock_skip(wait);
        unslept += wait;
    } else if (timer.due == NEVER) {
        qemu_cond_wait_bql(woken);
    } else if (++idle_steps % MAX_IDLE_STEPS) {
        pmu_clock_skip(wait);
    } else {
        qemu_cond_timedwait_bql(woken, 1);
    }
}

/* Returns whether any work was done, since that may have queued more. */
static bool do_queued_work(void)
{
    bool worked = false;
    CPUState *cpu;

    CPU_FOREACH(cpu) {
        if (cpu->stop || !cpu_work_list_empty(cpu)) {
            current_cpu = cpu;
            qemu_wait_io_event_common(cpu);
            worked = true;
        }
    }
    return worked;
}

static bool is_stopped(void)
{
    CPUState *cpu;

    if (stopped_itself && !stopped_itself->stopped) {
        stopped_itself = NULL;
    }
    CPU_FOREACH(cpu) {
        if (cpu_can_run(cpu)) {
            return holds || stopped_itself;
        }
    }
    stopped_itself = NULL;
    return true;
}

void pmu_schedule_run(void)
{
    current_cpu = first_cpu;
    for (;;) {
        if (do_queued_work()) {
            continue;
        }
        if (is_stopped()) {
            qemu_cond_wait_bql(first_cpu->halt_cond);
        } else if (timer_is_due()) {
            qemu_clock_run_timers(QEMU_CLOCK_VIRTUAL);
            timer.expiry = NEVER;
        } else if (turn.cpu && !cpu_can_run(turn.cpu)) {
            /* A debugger is stepping another vCPU. */
            end_turn();
        } else if (turn.cpu || begin_turn()) {
            hurry_if_others_wait();
            run_slice();
        } else {
            pass_idle_time();
        }
    }
}
