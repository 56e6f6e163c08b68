/*
 * A client of QEMU's monitor
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_MONITOR_H
#define PERFVM_MONITOR_H

#include <json-glib/json-glib.h>
#include <stdbool.h>

/* Gets one line of JSON. */
typedef void MonitorFn(const char *message, void *opaque);

/* @data is NULL for an event that has none. */
typedef void MonitorEventFn(const char *name, JsonObject *data, void *opaque);

typedef struct Monitor {
    int fd;             /* non-blocking; -1 once QEMU has gone */
    GString *incoming;
    GQueue awaited;     /* QEMU replies in order */
    MonitorEventFn *on_event;
    void *opaque;
} Monitor;

void monitor_init(Monitor *monitor, int fd, MonitorEventFn *on_event,
                  void *opaque);
void monitor_free(Monitor *monitor);

/* @arguments is the inside of a JSON object. @on_reply may be NULL. */
void monitor_execute(Monitor *monitor, const char *command,
                     const char *arguments, MonitorFn *on_reply, void *opaque);

/* Returns false if there was nothing to read. */
bool monitor_read(Monitor *monitor);

bool monitor_is_error(const char *reply);

#endif
