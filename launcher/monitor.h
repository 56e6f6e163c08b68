/*
 * A client of QEMU's monitor
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_MONITOR_H
#define PERFVM_MONITOR_H

#include <glib.h>
#include <stdbool.h>

/* Gets one line of JSON. */
typedef void MonitorFn(const char *message, void *opaque);

typedef struct Monitor {
    int fd;             /* non-blocking; -1 once QEMU has gone */
    bool negotiated;
    GString *incoming;
    GQueue awaited;     /* QEMU replies in order */
    MonitorFn *on_event;
    void *opaque;
} Monitor;

void monitor_init(Monitor *monitor, int fd);
void monitor_free(Monitor *monitor);

/* @arguments is the inside of a JSON object. @on_reply may be NULL. */
void monitor_execute(Monitor *monitor, const char *command,
                     const char *arguments, MonitorFn *on_reply, void *opaque);

/* Call this when the descriptor is readable. */
void monitor_read(Monitor *monitor);

bool monitor_is_error(const char *reply);

#endif
