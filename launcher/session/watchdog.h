/*
 * Detect a boot that hangs, without mistaking a busy host for a hang
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_WATCHDOG_H
#define PERFVM_WATCHDOG_H

#include <glib.h>

#define WATCHDOG_INTERVAL_US (G_USEC_PER_SEC / 10)

typedef struct Watchdog {
    GPid pid;
    double cpu_limit;       /* seconds */
    unsigned int samples;   /* in the current window */
    unsigned int busy_samples;
} Watchdog;

/* Call this at each interval. Returns a message if the boot hangs, or NULL. */
const char *watchdog_sample(Watchdog *watchdog);

#endif
