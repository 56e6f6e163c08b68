/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For guest programs that choose their CPU. It needs _GNU_SOURCE. */

#include <err.h>
#include <sched.h>

static inline void move_to(int cpu)
{
    cpu_set_t cpus;

    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    if (sched_setaffinity(0, sizeof(cpus), &cpus)) {
        err(1, "sched_setaffinity");
    }
}
