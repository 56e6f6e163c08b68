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
    GQueue awaited;     /* callbacks of unanswered commands, oldest first */
    MonitorEventFn *on_event;
    void *opaque;
} Monitor;

void monitor_init(Monitor *monitor, int fd, MonitorEventFn *on_event,
                  void *opaque);
void monitor_free(Monitor *monitor);

/*
 * Sends a QMP command. @arguments is a floating "a{sv}", or NULL for none.
 * @on_reply may be NULL.
 */
void monitor_execute(Monitor *monitor, const char *command, GVariant *arguments,
                     MonitorFn *on_reply, void *opaque);

/* Handles what QEMU has sent. Returns false if there was nothing to read. */
bool monitor_read(Monitor *monitor);

/* Returns the error message in @reply, or NULL if the command succeeded. */
const char *monitor_error(JsonNode *reply);

#endif
