/*
 * A client of QEMU's monitor
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_MONITOR_H
#define PERFVM_MONITOR_H

#include <json-glib/json-glib.h>
#include <stdbool.h>

typedef void MonitorFn(JsonNode *reply, void *opaque);

/* @data is NULL for an event that has none. */
typedef void MonitorEventFn(const char *name, JsonObject *data, void *opaque);

typedef struct Monitor {
    int fd;             /* non-blocking; -1 once QEMU has gone */
    guint watch;
    GString *incoming;
    GQueue awaited;     /* QEMU replies in order */
    MonitorEventFn *on_event;
    void *opaque;
} Monitor;

void monitor_init(Monitor *monitor, int fd, MonitorEventFn *on_event,
                  void *opaque);
void monitor_free(Monitor *monitor);

/* @arguments is a floating dictionary. It and @on_reply may be NULL. */
void monitor_execute(Monitor *monitor, const char *command, GVariant *arguments,
                     MonitorFn *on_reply, void *opaque);

/* The main loop calls this. Returns false if there was nothing to read. */
bool monitor_read(Monitor *monitor);

/* What went wrong, or NULL. */
const char *monitor_error(JsonNode *reply);

#endif
