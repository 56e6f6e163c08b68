/*
 * Keep the guest's clock in step with the host's, which dates shared files
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * The host reads its clock between our question and its answer, so each round
 * gives a lower and an upper bound on how far the host is ahead. Before the
 * command starts, the clock is advanced by the lowest upper bound of several
 * rounds, so that no shared file seems to be from the future. A repeatable
 * machine stands still until the answer comes, so it needs only one round.
 */

#include <stdlib.h>
#include <sys/param.h>
#include <sys/timex.h>

#include "guest/machine/machine.h"

#define FIRST_ROUNDS 4
#define MAX_INTERVAL (64 * SECOND)

/* A busy host can stall the guest for this long between reading two clocks. */
#define LARGEST_JITTER SECOND

static int rounds;
static int64_t next_round, interval = SECOND;
static int64_t time_of_boot;
static bool is_repeatable;
static int64_t last_asked;

static int64_t read_time_of_boot(void)
{
    return read_clock(CLOCK_REALTIME) - read_clock(CLOCK_MONOTONIC);
}

static void step_clock(int64_t offset)
{
    int64_t rest = (offset % SECOND + SECOND) % SECOND;

    adjtimex(&(struct timex) {
        .modes = ADJ_SETOFFSET | ADJ_NANO,
        .time = { (offset - rest) / SECOND, rest },
    });
    time_of_boot = read_time_of_boot();
}

static void slew_clock(int64_t offset)
{
    adjtimex(&(struct timex) {
        .modes = ADJ_OFFSET_SINGLESHOT, .offset = offset / 1000,
    });
}

static void ask_host_for_time(void)
{
    TimeReading reading = { .asked = read_clock(CLOCK_REALTIME) };

    last_asked = reading.asked;
    host_send(FRAME_ASK_TIME, ++rounds == FIRST_ROUNDS, &reading,
              sizeof(reading));
    if (rounds >= FIRST_ROUNDS) {
        interval = MIN(2 * interval, MAX_INTERVAL);
        next_round = read_clock(CLOCK_MONOTONIC) + interval;
    }
}

void clock_start(bool run_repeats)
{
    is_repeatable = run_repeats;
    ask_host_for_time();
}

bool clock_is_repeatable(void)
{
    return is_repeatable;
}

void clock_handle_answer(const Frame *frame)
{
    TimeReading reading;
    int64_t at_least, at_most;

    frame_unpack(frame, &reading, sizeof(reading));
    if (is_repeatable) {
        step_clock(reading.host - last_asked);
        return;
    }
    at_least = reading.host - read_clock(CLOCK_REALTIME);
    at_most = reading.host - reading.asked;
    if (rounds <= FIRST_ROUNDS) {
        step_clock(rounds == 1 ? at_most : MIN(at_most, 0));
    } else if (llabs(read_time_of_boot() - time_of_boot) > LARGEST_JITTER) {
        /* The command has set the clock itself, so stop correcting it. */
        next_round = 0;
    } else if (at_least > 0) {
        step_clock(at_most);
    } else {
        slew_clock(MIN(at_most, 0));
    }
    if (rounds < FIRST_ROUNDS) {
        ask_host_for_time();
    }
}

int clock_ask_if_due(void)
{
    if (!next_round) {
        return -1;
    }
    if (read_clock(CLOCK_MONOTONIC) >= next_round) {
        ask_host_for_time();
    }
    return MAX(next_round - read_clock(CLOCK_MONOTONIC), 0) / MILLISECOND + 1;
}
