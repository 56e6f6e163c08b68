/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * For POWER: imc-self-read TYPE CONFIG LAPS...
 * Open an event on this task, and print what it counts between two reads with
 * a loop of LAPS instructions between them.
 */

#include <err.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static __attribute__((noinline)) long measure(int fd, unsigned long laps)
{
    long before, after;

    if (read(fd, &before, sizeof(before)) != sizeof(before)) {
        err(1, "read");
    }
    asm volatile("mtctr %0; 1: bdnz 1b" : : "r"(laps) : "ctr");
    if (read(fd, &after, sizeof(after)) != sizeof(after)) {
        err(1, "read");
    }
    return after - before;
}

int main(int argc, char **argv)
{
    struct perf_event_attr attr = {
        .type = atol(argv[1]),
        .size = sizeof(attr),
        .config = atol(argv[2]),
    };
    int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

    if (fd < 0) {
        err(1, "perf_event_open");
    }
    for (int i = 3; i < argc; i++) {
        printf("%ld\n", measure(fd, atol(argv[i])));
    }
    return 0;
}
