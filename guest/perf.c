/*
 * Set the guest up for perf
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "guest/init.h"

static const struct {
    const char *path;
    const char *value;
} settings[] = {
    { "/proc/sys/kernel/perf_event_paranoid", "-1" },
    { "/proc/sys/kernel/kptr_restrict", "0" },
    { "/proc/sys/kernel/dmesg_restrict", "0" },
    /* Not only a limit: perf makes its buffer for each CPU this large. */
    { "/proc/sys/kernel/perf_event_mlock_kb", "8256" },
    /*
     * The rate can't be changed once the time limit is off. It is about the
     * highest there is, since a throttle drops the samples of fixed periods.
     */
    { "/proc/sys/kernel/perf_event_max_sample_rate", "2000000000" },
    { "/proc/sys/kernel/perf_cpu_time_max_percent", "0" },
    /* An NMI takes as long as the host lets it, which isn't worth a notice. */
    { "/sys/kernel/debug/x86/nmi_longest_ns", "60000000000" },
};

/* On a busy host, perf's half a second can't read a process's mappings. */
void perf_write_config(void)
{
    if (access("/etc/perfconfig", F_OK)) {
        system_write("/etc/perfconfig", "[core]\nproc-map-timeout = 600000\n");
    }
}

/* A kernel that lacks a setting lacks the limit too. */
void perf_lift_limits(void)
{
    const struct rlimit unlimited = { RLIM_INFINITY, RLIM_INFINITY };

    for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
        system_write(settings[i].path, settings[i].value);
    }
    perf_write_config();
    setrlimit(RLIMIT_MEMLOCK, &unlimited);
}

/*
 * LoongArch's driver frees its per-CPU interrupt when the last event closes,
 * which masks it on that CPU alone, and the next event may be opened on
 * another. An event that stays open, and takes no counter, prevents that.
 *
 * The kernel hands init the parameters that it doesn't know as variables.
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
