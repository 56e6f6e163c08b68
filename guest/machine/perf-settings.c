/*
 * Lift the kernel's limits on perf, and configure perf itself
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "guest/machine/machine.h"

static const struct {
    const char *path;
    const char *value;
} settings[] = {
    { "/proc/sys/kernel/perf_event_paranoid", "-1" },
    { "/proc/sys/kernel/kptr_restrict", "0" },
    { "/proc/sys/kernel/dmesg_restrict", "0" },
    /* perf also takes this limit as the size of each CPU's ring buffer. */
    { "/proc/sys/kernel/perf_event_mlock_kb", "8256" },
    /*
     * Allow nearly the highest rate there is, since throttling would drop
     * samples of a fixed period. The rate must come first: the kernel refuses
     * to change it once the limit on CPU time is off.
     */
    { "/proc/sys/kernel/perf_event_max_sample_rate", "2000000000" },
    { "/proc/sys/kernel/perf_cpu_time_max_percent", "0" },
    /* A busy host can make any NMI handler look slow, so don't log those. */
    { "/sys/kernel/debug/x86/nmi_longest_ns", "60000000000" },
};

/*
 * On a busy host, reading a process's mappings can take longer than the half
 * second that perf allows by default.
 */
void perf_write_config(void)
{
    if (access("/etc/perfconfig", F_OK)) {
        try_write_file("/etc/perfconfig",
                       "[core]\nproc-map-timeout = 600000\n");
    }
}

/* A kernel that lacks a setting lacks the limit too. */
void perf_lift_limits(void)
{
    const struct rlimit unlimited = { RLIM_INFINITY, RLIM_INFINITY };

    for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
        try_write_file(settings[i].path, settings[i].value);
    }
    perf_write_config();
    setrlimit(RLIMIT_MEMLOCK, &unlimited);
}

/*
 * LoongArch's driver frees its per-CPU interrupt when the last event closes,
 * which masks it on that CPU alone, and the next event may be opened on
 * another. An event that stays open, and takes no counter, prevents that. The
 * kernel's command line asks for one with perfvm_hold_event=1, which reaches
 * init as a variable.
 */
void perf_hold_event(void)
{
    const char *wanted = getenv("perfvm_hold_event");
    struct perf_event_attr attr = {
        .type = PERF_TYPE_HARDWARE,
        .size = sizeof(attr),
        .config = PERF_COUNT_HW_CPU_CYCLES,
        .disabled = 1,
    };

    if (wanted && !strcmp(wanted, "1")) {
        syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    }
}
