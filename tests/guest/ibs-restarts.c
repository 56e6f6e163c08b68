/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Sample with the PMU of the type that is given, but stop and start it all the
 * time. Print how many periods it has counted, and how many samples it took.
 */

#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "events.h"

#define PERIOD 8192
#define RING_BYTES ((1 + 16) * 4096)

int main(int argc, char **argv)
{
    int fd = open_event((struct perf_event_attr) {
        .type = atoi(argv[1]), .sample_period = PERIOD, .disabled = 1
    }, 0, -1);
    const struct perf_event_mmap_page *ring =
        mmap(NULL, RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    for (int i = 0; i < 20000; i++) {
        ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
        for (int laps = random() % 64; laps--;) {
            asm volatile("");
        }
        ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
    }
    /* Each sample is a bare header. */
    printf("%ld %lld\n", read_count(fd) / PERIOD,
           ring->data_head / sizeof(struct perf_event_header));
    return 0;
}
