/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A clock that follows the host's, at a rate that can be lowered
 */

#include "qemu/osdep.h"
#include "accel/pmu/slow-clock.h"
#include "qemu/module.h"
#include "qemu/seqlock.h"
#include "qemu/timer.h"

typedef struct Moment {
    int64_t time, ticks;
} Moment;

static struct {
    QemuSeqLock lock;
    bool is_slowed;
    /* While the clock isn't slowed: how far it is behind the host's. */
    Moment lag;
    /* While it is slowed: when that began, and its current linear function. */
    Moment origin;
    double ticks_per_ns;
    int64_t host_start, start, limit;
    double rate;

    int64_t forgotten_lag;
    Moment first_of_host;
} slow;

/* This is no constructor, since that could run before get_clock() is set up. */
static void note_first_moment(void)
{
    slow.first_of_host = (Moment) { get_clock(), cpu_get_host_ticks() };
}

opts_init(note_first_moment);

static int64_t time_at(int64_t host_time)
{
    int64_t passed;

    if (likely(!slow.is_slowed)) {
        return host_time - slow.lag.time;
    }
    passed = (host_time - slow.host_start) * slow.rate;
    return MIN(slow.start + passed, slow.limit);
}

static int64_t ticks_now(void)
{
    int64_t passed;

    if (likely(!slow.is_slowed)) {
        return cpu_get_host_ticks() - slow.lag.ticks;
    }
    passed = (time_at(get_clock()) - slow.origin.time) * slow.ticks_per_ns;
    return slow.origin.ticks + passed;
}

static int64_t time_now(void)
{
    return time_at(get_clock());
}

static inline int64_t read_consistently(int64_t (*reader)(void))
{
    unsigned sequence;
    int64_t value;

    do {
        sequence = seqlock_read_begin(&slow.lock);
        value = reader();
    } while (seqlock_read_retry(&slow.lock, sequence));
    return value;
}

int64_t pmu_slow_clock(void)
{
    return read_consistently(time_now);
}

int64_t pmu_slow_ticks(void)
{
    return read_consistently(ticks_now);
}

void pmu_slow_clock_set(double rate, int64_t headroom)
{
    int64_t host_time;

    seqlock_write_begin(&slow.lock);
    host_time = get_clock();
    slow.start = time_at(host_time);
    if (!slow.is_slowed) {
        slow.origin = (Moment) { slow.start, ticks_now() };
        slow.ticks_per_ns =
            (double)(cpu_get_host_ticks() - slow.first_of_host.ticks) /
            (host_time - slow.first_of_host.time);
    }
    slow.is_slowed = true;
    slow.host_start = host_time;
    slow.rate = rate;
    slow.limit = slow.start + headroom;
    seqlock_write_end(&slow.lock);
}

void pmu_slow_clock_skip(int64_t ns)
{
    seqlock_write_begin(&slow.lock);
    slow.start += ns;
    slow.limit += ns;
    seqlock_write_end(&slow.lock);
}

void pmu_slow_clock_release(void)
{
    int64_t host_time;

    if (!slow.is_slowed) {
        return;
    }
    seqlock_write_begin(&slow.lock);
    host_time = get_clock();
    slow.lag = (Moment) {
        host_time - time_at(host_time), cpu_get_host_ticks() - ticks_now()
    };
    slow.is_slowed = false;
    seqlock_write_end(&slow.lock);
}

static int64_t whole_lag(void)
{
    int64_t host_time = get_clock();

    return host_time - time_at(host_time);
}

int64_t pmu_slow_clock_lag(void)
{
    return read_consistently(whole_lag) - qatomic_read_i64(&slow.forgotten_lag);
}

void pmu_slow_clock_forget_lag(void)
{
    qatomic_set_i64(&slow.forgotten_lag, read_consistently(whole_lag));
}
