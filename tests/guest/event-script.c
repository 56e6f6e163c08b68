/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Do with events what perf can't. The arguments are steps, in which events go
 * by the order of their opening, from 0:
 *
 *   open TYPE CONFIG CPU   on this task if CPU is -1; prints 0, or errno
 *   sampling PERIOD        for the events that are opened from here on
 *   join EVENT             the next open adds to this event's group
 *   close|disable|enable EVENT
 *   read EVENT             prints the count
 *   spin LAPS              without a system call
 *   real-time              no ordinary task preempts this one from here on
 *   run COMMAND
 */

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "events.h"

static char **words;

static long number(void)
{
    return atol(*words++);
}

int main(int argc, char **argv)
{
    struct perf_event_attr attr = { };
    int fds[64], opened = 0, leader = -1;

    setbuf(stdout, NULL);
    for (words = argv + 1; *words;) {
        const char *step = *words++;

        if (!strcmp(step, "open")) {
            int cpu;

            attr.type = number();
            attr.config = number();
            cpu = number();
            fds[opened] = try_event(attr, cpu < 0 ? 0 : -1, cpu, leader);
            printf("%d\n", fds[opened++] < 0 ? errno : 0);
            leader = -1;
        } else if (!strcmp(step, "sampling")) {
            attr.sample_period = number();
        } else if (!strcmp(step, "join")) {
            leader = fds[number()];
        } else if (!strcmp(step, "close")) {
            close(fds[number()]);
        } else if (!strcmp(step, "disable")) {
            ioctl(fds[number()], PERF_EVENT_IOC_DISABLE, 0);
        } else if (!strcmp(step, "enable")) {
            ioctl(fds[number()], PERF_EVENT_IOC_ENABLE, 0);
        } else if (!strcmp(step, "read")) {
            printf("%ld\n", read_count(fds[number()]));
        } else if (!strcmp(step, "spin")) {
            for (long laps = number(); laps--;) {
                asm volatile("");
            }
        } else if (!strcmp(step, "real-time")) {
            struct sched_param lowest = { .sched_priority = 1 };

            if (sched_setscheduler(0, SCHED_FIFO, &lowest)) {
                err(1, "sched_setscheduler");
            }
        } else if (strcmp(step, "run") || system(*words++)) {
            errx(1, "the step '%s' failed", step);
        }
    }
    return 0;
}
