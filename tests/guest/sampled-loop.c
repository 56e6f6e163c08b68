/*
 * sampled-loop LAPS SPEC...: run a loop while it is sampled
 *
 * A SPEC is TYPE:CONFIG:RATE, where the rate is 4000Hz or a period, and ends in
 * u to leave the kernel out. For each, it prints the count, the samples and the
 * nanoseconds for which it ran.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define RING_BYTES (1 << 20)

int main(int argc, char **argv)
{
    struct perf_event_mmap_page *rings[argc];
    int fds[argc];

    for (int i = 2; i < argc; i++) {
        struct perf_event_attr attr = {
            .size = sizeof(attr),
            .disabled = 1,
            .read_format = PERF_FORMAT_TOTAL_TIME_RUNNING,
            .freq = !!strstr(argv[i], "Hz"),
            .exclude_kernel = !!strchr(argv[i], 'u'),
        };

        sscanf(argv[i], "%u:%llx:%llu", &attr.type, &attr.config,
               &attr.sample_period);
        fds[i] = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
        rings[i] = mmap(NULL, getauxval(AT_PAGESZ) + RING_BYTES, PROT_READ,
                        MAP_SHARED, fds[i], 0);
        if (rings[i] == MAP_FAILED) {
            perror(argv[i]);
            return 1;
        }
    }
    prctl(PR_TASK_PERF_EVENTS_ENABLE);
    for (long laps = atol(argv[1]); laps; laps--) {
        __asm__("nop; nop");
    }
    prctl(PR_TASK_PERF_EVENTS_DISABLE);
    for (int i = 2; i < argc; i++) {
        unsigned long count[2];

        if (read(fds[i], count, sizeof(count)) != sizeof(count)) {
            return 1;
        }
        /* A sample with no fields is its header. */
        printf("%lu %llu %lu\n", count[0],
               rings[i]->data_head / sizeof(struct perf_event_header),
               count[1]);
    }
    return 0;
}
