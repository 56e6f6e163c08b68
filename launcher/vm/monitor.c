/*
 * A client of QEMU's monitor
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "vm/monitor.h"

typedef struct Awaited {
    MonitorFn *fn;
    void *opaque;
} Awaited;

void monitor_init(Monitor *monitor, int fd, MonitorEventFn *on_event,
                  void *opaque)
{
    *monitor = (Monitor) {
        .fd = fd, .incoming = g_string_new(NULL), .on_event = on_event,
        .opaque = opaque,
    };
    monitor_execute(monitor, "qmp_capabilities", "", NULL, NULL);
}

void monitor_free(Monitor *monitor)
{
    g_string_free(monitor->incoming, true);
    g_queue_clear_full(&monitor->awaited, g_free);
}

/* Commands are few and short, so the socket always has room. */
void monitor_execute(Monitor *monitor, const char *command,
                     const char *arguments, MonitorFn *on_reply, void *opaque)
{
    g_autofree char *text = g_strdup_printf(
        "{\"execute\": \"%s\", \"arguments\": {%s}}", command, arguments);
    Awaited awaited = { on_reply, opaque };

    g_queue_push_tail(&monitor->awaited, g_memdup2(&awaited, sizeof(awaited)));
    send(monitor->fd, text, strlen(text), MSG_NOSIGNAL);
}

bool monitor_is_error(const char *reply)
{
    return g_str_has_prefix(reply, "{\"error\"");
}

static void handle_event(Monitor *monitor, const char *line)
{
    g_autoptr(JsonNode) node = json_from_string(line, NULL);
    JsonObject *event = node ? json_node_get_object(node) : NULL;

    if (event && json_object_has_member(event, "event")) {
        monitor->on_event(json_object_get_string_member(event, "event"),
                          json_object_has_member(event, "data") ?
                          json_object_get_object_member(event, "data") : NULL,
                          monitor->opaque);
    }
}

static void handle_line(Monitor *monitor, const char *line)
{
    if (g_str_has_prefix(line, "{\"return\"") || monitor_is_error(line)) {
        g_autofree Awaited *awaited = g_queue_pop_head(&monitor->awaited);

        if (awaited && awaited->fn) {
            awaited->fn(line, awaited->opaque);
        }
    } else {
        handle_event(monitor, line);
    }
}

bool monitor_read(Monitor *monitor)
{
    GString *incoming = monitor->incoming;
    char data[16384], *end;
    ssize_t length = read(monitor->fd, data, sizeof(data));

    if (length <= 0) {
        if (!length || errno != EAGAIN) {
            monitor->fd = -1;
        }
        return false;
    }
    g_string_append_len(incoming, data, length);
    while ((end = memchr(incoming->str, '\n', incoming->len))) {
        *end = '\0';
        handle_line(monitor, incoming->str);
        g_string_erase(incoming, 0, end + 1 - incoming->str);
    }
    return true;
}
