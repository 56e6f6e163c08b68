/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * For POWER: imc-self-read TYPE CONFIG LAPS...
 * Open an event on this task, and print what it counts between two reads with
 * a loop of LAPS instructions between them.
 */

#include <stdio.h>
#include <stdlib.h>

#include "events.h"

static __attribute__((noinline)) long measure(int fd, unsigned long laps)
{
    long before = read_count(fd);

    asm volatile("mtctr %0; 1: bdnz 1b" : : "r"(laps) : "ctr");
    return read_count(fd) - before;
}

int main(int argc, char **argv)
{
    int fd = open_event((struct perf_event_attr) {
        .type = atol(argv[1]), .config = atol(argv[2])
    }, 0, -1);

    for (int i = 3; i < argc; i++) {
        printf("%ld\n", measure(fd, atol(argv[i])));
    }
    return 0;
}
