/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For guest programs that open events themselves. */

#include <err.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline int try_event(struct perf_event_attr attr, pid_t pid, int cpu,
                            int leader)
{
    attr.size = sizeof(attr);
    return syscall(SYS_perf_event_open, &attr, pid, cpu, leader, 0);
}

static inline int open_event(struct perf_event_attr attr, pid_t pid, int cpu)
{
    int fd = try_event(attr, pid, cpu, -1);

    if (fd < 0) {
        err(1, "perf_event_open");
    }
    return fd;
}

static inline long read_count(int fd)
{
    long count;

    if (read(fd, &count, sizeof(count)) != sizeof(count)) {
        err(1, "read");
    }
    return count;
}
