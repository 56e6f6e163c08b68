/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The clock of a repeatable machine. A cycle takes a nanosecond, which the
 * vCPUs that are awake share, so that their turns look like parallel work.
 * Stalls are left out: the model must not change what the guest does.
 */

#include "qemu/osdep.h"
#include "qemu/cutils.h"
#include "qemu/timer.h"
#include "system/rtc.h"
#include "internal.h"

int64_t pmu_clock_now;
unsigned pmu_clock_cycles_per_ns = 1;
static int64_t seconds_past_rtc;

static struct {
    CPUState *cpu;      /* the vCPU whose turn it is, or NULL */
    uint64_t first_cycle;
    int64_t start;
    unsigned cycles_per_ns;
} turn;

int64_t pmu_clock_read(void)
{
    /* Only the vCPUs' thread has a current_cpu, and may read the cycles. */
    if (current_cpu && turn.cpu) {
        uint64_t cycles = pmu_engine_run_cycles(turn.cpu) - turn.first_cycle;
        int64_t time = turn.start + (turn.cycles_per_ns > 1 ?
                                     cycles / turn.cycles_per_ns : cycles);

        /*
         * A block that is left early gives back cycles, but time must not go
         * back.
         */
        qatomic_set_i64(&pmu_clock_now, MAX(pmu_clock_now, time));
    }
    return qatomic_read_i64(&pmu_clock_now);
}

int64_t pmu_clock_date(void)
{
    struct tm date;

    qemu_get_timedate(&date, 0);
    return (mktimegm(&date) + seconds_past_rtc) * NANOSECONDS_PER_SECOND +
           pmu_clock_read() % NANOSECONDS_PER_SECOND;
}

void pmu_clock_set_date(int64_t second)
{
    seconds_past_rtc += second - pmu_clock_date() / NANOSECONDS_PER_SECOND;
}

void pmu_clock_follow(CPUState *cpu, unsigned sharers)
{
    turn.start = pmu_clock_read();
    turn.cpu = cpu;
    turn.first_cycle = cpu ? pmu_engine_run_cycles(cpu) : 0;
    turn.cycles_per_ns = sharers * pmu_clock_cycles_per_ns;
}

void pmu_clock_skip(int64_t time)
{
    qatomic_set_i64(&pmu_clock_now, pmu_clock_read() + time);
    turn.start += time;
}

uint64_t pmu_clock_cycle_at(int64_t time)
{
    return turn.first_cycle +
           MIN(time - turn.start, (int64_t)INT32_MAX) * turn.cycles_per_ns;
}
