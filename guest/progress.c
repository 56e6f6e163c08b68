/*
 * Watch the events that the command opens, and show that it still gets to run
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * An event that counts the kernel may overflow again before its handler has
 * returned, for ever. While one with a short period or a frequency is open, the
 * host is told each second that all CPUs still make progress.
 */

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "guest/init.h"

static uint32_t reported_period;

static void report_progress(void)
{
    uint32_t period = sampling_short_period();

    if (period || reported_period) {
        link_send(FRAME_PROGRESS, period, NULL, 0);
    }
    reported_period = period;
}

static void answer_and_report(const struct seccomp_notif *call,
                              struct seccomp_notif_resp *answer)
{
    sampling_answer(call, answer);
    jit_maps_note_recorder(call);
    report_progress();
}

static void visit_each_cpu(void)
{
    cpu_set_t all, one;

    sched_getaffinity(0, sizeof(all), &all);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, &all)) {
            CPU_ZERO(&one);
            CPU_SET(cpu, &one);
            sched_setaffinity(0, sizeof(one), &one);
        }
    }
    sched_setaffinity(0, sizeof(all), &all);
}

static void *answer_calls(void *opaque)
{
    struct pollfd listener = { (intptr_t)opaque, POLLIN };
    /* A second of a repeatable machine's can take the host many. */
    int interval = clock_is_repeatable() ? 20 : 1000;

    for (;;) {
        if (poll(&listener, 1, reported_period ? interval : -1) > 0) {
            calls_answer(listener.fd, answer_and_report);
        } else {
            sampling_forget_closed();
            visit_each_cpu();
            report_progress();
        }
    }
}

/* The kernel hands init the parameters that it doesn't know as variables. */
void progress_watch(void)
{
    const char *wanted = getenv("perfvm_limit_frequency") ?: "1";
    intptr_t listener = strcmp(wanted, "0") ?
        calls_intercept((int[]) { SYS_perf_event_open }, 1) : -1;

    if (listener >= 0) {
        start_thread(answer_calls, (void *)listener);
    }
}
