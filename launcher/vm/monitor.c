/*
 * A client of QEMU's monitor
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <glib-unix.h>
#include <sys/socket.h>
#include <unistd.h>

#include "vm/monitor.h"

typedef struct Awaited {
    MonitorFn *fn;
    void *opaque;
} Awaited;

static gboolean on_readable(int fd, GIOCondition condition, void *monitor)
{
    monitor_read(monitor);
    return G_SOURCE_CONTINUE;
}

void monitor_init(Monitor *monitor, int fd, MonitorEventFn *on_event,
                  void *opaque)
{
    *monitor = (Monitor) {
        .fd = fd, .watch = g_unix_fd_add(fd, G_IO_IN, on_readable, monitor),
        .incoming = g_string_new(NULL), .on_event = on_event, .opaque = opaque,
    };
    monitor_execute(monitor, "qmp_capabilities", NULL, NULL, NULL);
}

void monitor_free(Monitor *monitor)
{
    g_clear_handle_id(&monitor->watch, g_source_remove);
    g_string_free(monitor->incoming, true);
    g_queue_clear_full(&monitor->awaited, g_free);
}

/* Commands are few and short, so send() never finds the socket full. */
void monitor_execute(Monitor *monitor, const char *command, GVariant *arguments,
                     MonitorFn *on_reply, void *opaque)
{
    g_autoptr(GVariant) message = g_variant_new_parsed(
        "{'execute': <%s>, 'arguments': %v}", command,
        arguments ?: g_variant_new("a{sv}", NULL));
    g_autofree char *text = json_gvariant_serialize_data(message, NULL);
    Awaited awaited = { on_reply, opaque };

    g_queue_push_tail(&monitor->awaited, g_memdup2(&awaited, sizeof(awaited)));
    send(monitor->fd, text, strlen(text), MSG_NOSIGNAL);
}

static JsonObject *object_in(JsonObject *object, const char *name)
{
    return json_object_has_member(object, name)
           ? json_object_get_object_member(object, name) : NULL;
}

const char *monitor_error(JsonNode *reply)
{
    JsonObject *error = object_in(json_node_get_object(reply), "error");

    return error ? json_object_get_string_member(error, "desc") : NULL;
}

static void handle_line(Monitor *monitor, const char *line)
{
    g_autoptr(JsonNode) node = json_from_string(line, NULL);
    JsonObject *message;

    if (!node || !JSON_NODE_HOLDS_OBJECT(node)) {
        return;
    }
    message = json_node_get_object(node);
    if (json_object_has_member(message, "event")) {
        monitor->on_event(json_object_get_string_member(message, "event"),
                          object_in(message, "data"), monitor->opaque);
    } else if (!json_object_has_member(message, "QMP")) {
        g_autofree Awaited *awaited = g_queue_pop_head(&monitor->awaited);

        if (awaited && awaited->fn) {
            awaited->fn(node, awaited->opaque);
        }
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
            g_clear_handle_id(&monitor->watch, g_source_remove);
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
