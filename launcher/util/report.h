/*
 * Messages and exit statuses
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_REPORT_H
#define PERFVM_REPORT_H

#include <glib.h>

/* The launcher's own exit statuses. Any other status is the command's. */
enum {
    STATUS_DEADLOCK = 120,
    STATUS_KERNEL_WARNED = 121,
    STATUS_QEMU_FAILED = 122,
    STATUS_GUEST_DIED = 123,
    STATUS_TIMEOUT = 124,
    STATUS_USAGE = 125,
    STATUS_SIGNAL_BASE = 128,
};

/* The exit status that a shell would give for this result of wait(). */
int status_from_wait(int wait_status);

/* Prints one line on standard error, after "perfvm: ". */
void report(const char *format, ...) G_GNUC_PRINTF(1, 2);

#endif
