/*
 * Tell a guest that hangs from one on a busy host
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_WATCHDOG_H
#define PERFVM_WATCHDOG_H

#include <glib.h>
#include <stdint.h>

#define WATCHDOG_INTERVAL_US (G_USEC_PER_SEC / 10)

typedef struct Watchdog {
    GPid pid;
    double cpu_limit;       /* seconds */
    unsigned int samples;   /* in the current window */
    unsigned int busy_samples;
} Watchdog;

/* Call once an interval. Returns why the boot is held to hang, or NULL. */
const char *watchdog_sample(Watchdog *watchdog);

/* While the guest samples with a period that its own handler may outlast. */
typedef struct Progress {
    uint32_t period;        /* 0 if it doesn't */
    double cpu_seconds;     /* QEMU's, at the last sign of progress */
    int64_t time;
} Progress;

void progress_note(Progress *progress, GPid qemu, uint32_t period);

/* Returns why the guest is held to hang, or NULL. */
char *progress_check(const Progress *progress, GPid qemu);

#endif
