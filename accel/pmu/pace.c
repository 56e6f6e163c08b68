/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Slow the virtual clock while overflows come faster than the host serves them
 *
 * A kernel that samples by frequency shortens the period until the samples are
 * as close together as was asked. That works only if a sample takes the
 * microsecond that it takes on hardware. So the time between two overflows is
 * kept to what the cycles between them are worth. The slowest vCPU sets the
 * clock's rate. A repeatable machine has its time from cycles anyway.
 */

#include "qemu/osdep.h"
#include "accel/pmu/slow-clock.h"
#include "qapi/qapi-events-pmu.h"
#include "qemu/lockable.h"
#include "system/cpu-timers.h"
#include "internal.h"

/*
 * Up to this many cycles between overflows, a cycle is worth a nanosecond.
 * Beyond, its worth grows in proportion, so sparse samples leave the clock
 * alone.
 */
#define DENSE_CYCLES    50000
#define SPARSE_CYCLES   (32 * DENSE_CYCLES)

/* The means are over about this many overflows. */
#define MEAN_OF         4
/* The clock stops after this many mean intervals without an overflow. */
#define HEADROOM        4

#define WATCH_NS        SCALE_MS
#define QUIET_NS        (100 * SCALE_MS)
#define NOTABLE_LAG_NS  SCALE_MS

/*
 * A storm is at least this many overflows over at least this time, each within
 * this many cycles of the last.
 */
#define STORM_OVERFLOWS 10000
#define STORM_NS        (8 * NANOSECONDS_PER_SECOND)
#define STORM_CYCLES    20000

static struct {
    QemuMutex lock;
    QLIST_HEAD(, PMUPace) paces;
    QEMUTimer *watch;
    bool has_announced_lag;
} machine;

static void __attribute__((constructor)) init_lock(void)
{
    qemu_mutex_init(&machine.lock);
}

static double guest_ns_of(uint64_t cycles)
{
    return cycles * MAX(1.0, (double)cycles / DENSE_CYCLES);
}

static double rate_of(const PMUPace *pace)
{
    return MIN(pace->guest_ns / pace->host_ns, 1);
}

/* Set the clock's rate to that of the slowest waking vCPU, and return that. */
static PMUPace *update_clock_rate(void)
{
    PMUPace *pace, *slowest = NULL;
    double headroom = 0;

    QLIST_FOREACH(pace, &machine.paces, link) {
        if (!pace->is_asleep) {
            if (!slowest || rate_of(pace) < rate_of(slowest)) {
                slowest = pace;
            }
            headroom = MAX(headroom, HEADROOM * pace->guest_ns);
        }
    }
    if (slowest) {
        pmu_slow_clock_set(rate_of(slowest), headroom);
    } else {
        pmu_slow_clock_release();
    }
    return slowest;
}

static void stop_pacing(PMUPace *pace)
{
    QLIST_SAFE_REMOVE(pace, link);
    update_clock_rate();
}

static void announce_lag(void)
{
    bool lags = !QLIST_EMPTY(&machine.paces) &&
                pmu_slow_clock_lag() >= NOTABLE_LAG_NS;

    if (QLIST_EMPTY(&machine.paces)) {
        pmu_slow_clock_forget_lag();
    }
    if (lags != machine.has_announced_lag) {
        machine.has_announced_lag = lags;
        qapi_event_send_pmu_clock_lag(lags);
    }
}

/* A vCPU whose overflows have stopped must not leave the clock standing. */
static void check_for_quiet_vcpus(void *opaque)
{
    int64_t now = get_clock();
    PMUPace *pace, *next;

    QEMU_LOCK_GUARD(&machine.lock);
    QLIST_FOREACH_SAFE(pace, &machine.paces, link, next) {
        if (now - pace->last_overflow > QUIET_NS) {
            stop_pacing(pace);
        } else if (!pace->is_asleep && now - pace->last_overflow > WATCH_NS) {
            cpu_exit(container_of(pace, PMUEngine, pace)->cpu);
        }
    }
    announce_lag();
    if (!QLIST_EMPTY(&machine.paces)) {
        timer_mod(machine.watch, now + WATCH_NS);
    }
}

static void start_pacing(PMUPace *pace)
{
    if (!machine.watch) {
        machine.watch = timer_new_ns(QEMU_CLOCK_REALTIME,
                                     check_for_quiet_vcpus, NULL);
    }
    timer_mod_anticipate(machine.watch, get_clock() + WATCH_NS);
    QLIST_INSERT_HEAD(&machine.paces, pace, link);
}

static void average_interval(PMUPace *pace, uint64_t cycles, int64_t host_ns)
{
    int64_t shortfall = MIN(guest_ns_of(cycles), host_ns) / 2 -
                        (pmu_slow_clock() - pace->clock_of_overflow);

    if (!QLIST_IS_INSERTED(pace, link)) {
        pace->guest_ns = guest_ns_of(cycles);
        pace->host_ns = host_ns;
        start_pacing(pace);
    }
    pace->guest_ns += (guest_ns_of(cycles) - pace->guest_ns) / MEAN_OF;
    /*
     * Cap a long interval, as when the host ran another thread: the clock stood
     * still beyond the headroom.
     */
    pace->host_ns += (MIN(host_ns, HEADROOM * pace->host_ns) - pace->host_ns) /
                     MEAN_OF;
    /*
     * The means lag behind a period that grows fast, as it does at the start.
     * The interval would then look too short and make the kernel overshoot, so
     * skip the clock forward.
     */
    if (update_clock_rate() == pace && shortfall > 0) {
        pmu_slow_clock_skip(shortfall);
    }
}

/* An event that counts the kernel can overflow within its own handler. */
static void look_for_storm(PMUEngine *e, uint64_t cycles, int64_t now)
{
    uint64_t user = pmu_tally(e, PMU_EVENT_INSNS, e->target->user_levels);
    PMUPace *pace = &e->pace;

    if (cycles > STORM_CYCLES || user != pace->user_insns ||
        !pace->storm_length) {
        pace->user_insns = user;
        pace->storm_length = 0;
        pace->storm_start = now;
    }
    if (++pace->storm_length >= STORM_OVERFLOWS &&
        now - pace->storm_start >= STORM_NS) {
        pace->storm_length = 0;
        qapi_event_send_pmu_overflow_storm(e->cpu->cpu_index);
    }
}

void pmu_pace_note_overflow(PMUEngine *e)
{
    PMUPace *pace = &e->pace;
    uint64_t cycles = pmu_engine_run_cycles(e->cpu) - pace->cycle_of_overflow;
    int64_t now = get_clock();

    /* Counters that overflow together take one interrupt. */
    if (!cycles) {
        return;
    }
    look_for_storm(e, cycles, now);
    QEMU_LOCK_GUARD(&machine.lock);
    if (!e->is_clock_source && !icount_enabled() && cycles < SPARSE_CYCLES &&
        now - pace->last_overflow < QUIET_NS) {
        average_interval(pace, cycles,
                      MAX(now - pace->last_overflow - pace->slept, 1));
    }
    pace->cycle_of_overflow += cycles;
    pace->last_overflow = now;
    pace->clock_of_overflow = pmu_slow_clock();
    pace->slept = 0;
}

void pmu_pace_leave(PMUEngine *e)
{
    PMUPace *pace = &e->pace;
    uint64_t cycles;
    int64_t now;

    if (e->cpu->halted) {
        pace->storm_length = 0;
    }
    if (!qatomic_read(&pace->link.le_prev)) {
        return;
    }
    cycles = pmu_engine_run_cycles(e->cpu) - pace->cycle_of_overflow;
    QEMU_LOCK_GUARD(&machine.lock);
    now = get_clock();
    if (e->cpu->halted) {
        pace->fell_asleep = now;
        qatomic_set(&pace->is_asleep, true);
    } else if (now - pace->last_overflow - pace->slept < WATCH_NS) {
        return;
    } else if (guest_ns_of(cycles) > HEADROOM * pace->guest_ns) {
        /* The overflows have thinned out, or stopped. */
        pace->guest_ns = guest_ns_of(MIN(cycles, SPARSE_CYCLES));
        pace->host_ns = now - pace->last_overflow - pace->slept;
    }
    update_clock_rate();
}

void pmu_pace_wake(PMUEngine *e)
{
    QEMU_LOCK_GUARD(&machine.lock);
    e->pace.slept += get_clock() - e->pace.fell_asleep;
    e->pace.is_asleep = false;
    update_clock_rate();
}

void pmu_pace_free(PMUEngine *e)
{
    QEMU_LOCK_GUARD(&machine.lock);
    stop_pacing(&e->pace);
}
