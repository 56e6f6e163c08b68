/*
 * Detect a boot that hangs, without mistaking a busy host for a hang
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "session/watchdog.h"

/*
 * Elapsed time says nothing on a loaded host. A kernel that hangs either spins,
 * which shows in the CPU time of a QEMU thread, or sleeps, which shows in the
 * threads' states over a window of samples. A thread that waits for a host CPU
 * or for the disk doesn't count as asleep.
 */
#define WINDOW_SAMPLES 120
#define MIN_BUSY_SAMPLES (WINDOW_SAMPLES / 5)

static bool read_thread(const char *tasks, const char *thread, char *state,
                        double *cpu_seconds)
{
    g_autofree char *path = g_build_filename(tasks, thread, "stat", NULL);
    g_autofree char *stat = NULL;
    unsigned long user, system;

    if (!g_file_get_contents(path, &stat, NULL, NULL) || !strchr(stat, ')') ||
        sscanf(strrchr(stat, ')'),
               ") %c %*d %*d %*d %*d %*d %*u %*u %*u %*u %*u %lu %lu",
               state, &user, &system) != 3) {
        return false;
    }
    *cpu_seconds = (double)(user + system) / sysconf(_SC_CLK_TCK);
    return true;
}

const char *watchdog_sample(Watchdog *watchdog)
{
    g_autofree char *tasks = g_strdup_printf("/proc/%d/task", watchdog->pid);
    g_autoptr(GDir) threads = g_dir_open(tasks, 0, NULL);
    const char *thread;
    bool busy = false;

    if (!threads) {
        return NULL;
    }
    while ((thread = g_dir_read_name(threads))) {
        double cpu_seconds;
        char state;

        if (read_thread(tasks, thread, &state, &cpu_seconds)) {
            if (cpu_seconds > watchdog->cpu_limit) {
                return "the kernel did not reach init in the CPU time that "
                       "--boot-limit allows";
            }
            busy |= state != 'S';
        }
    }
    watchdog->busy_samples += busy;
    if (++watchdog->samples == WINDOW_SAMPLES) {
        if (watchdog->busy_samples < MIN_BUSY_SAMPLES) {
            return "the kernel went idle before it reached init "
                   "(--boot-limit 0 waits for it)";
        }
        watchdog->samples = watchdog->busy_samples = 0;
    }
    return NULL;
}
