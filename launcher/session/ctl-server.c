/*
 * The server side of "perfvm ctl": the socket at which a named run listens
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * It is in the abstract namespace, so nothing is ever left behind, and both
 * ends check who the other is. A client sends one packet, and reads packets
 * until the end:
 *
 *   perf COMMAND      perf's acknowledgement, or "none" if there won't be one
 *   totals            the reply to query-pmu
 *   fault KEY=VALUE   the reply to qom-set
 *
 * A request that is refused gets "refused: " and the reason.
 */

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "session/ctl-client.h"
#include "session/ctl-server.h"
#include "util/error.h"
#include "util/loop.h"
#include "vm/faults.h"

/* The limit on unanswered requests, each of which holds a descriptor open. */
#define MAX_WAITING 64

static void reply_and_close(int client, const char *text)
{
    send(client, text, strlen(text), MSG_NOSIGNAL);
    close(client);
}

static void pass_reply(JsonNode *reply, void *client)
{
    g_autofree char *text = json_to_string(reply, false);

    reply_and_close(GPOINTER_TO_INT(client), text);
}

static void refuse(int client, const char *reason)
{
    g_autofree char *text = g_strconcat("refused: ", reason, NULL);

    reply_and_close(client, text);
}

static void set_fault(Remote *remote, const char *setting, int client)
{
    g_autoptr(GError) error = NULL;
    GVariant *arguments = fault_arguments(remote->config->vm.arch, setting,
                                          &error);

    if (arguments) {
        monitor_execute(remote->monitor, "qom-set", arguments, pass_reply,
                        GINT_TO_POINTER(client));
    } else {
        refuse(client, error->message);
    }
}

static void serve_client(Remote *remote, int client)
{
    char request[PIPE_BUF] = "";

    if (recv(client, request, sizeof(request) - 1, 0) <= 0) {
        close(client);
    } else if (g_str_has_prefix(request, "perf ") && !strchr(request, '\n')) {
        if (control_connection(remote->config) == CONTROL_WITHHELD) {
            refuse(client, "this perf stat takes no commands, since it would "
                   "then print user and system times of 0; start it with "
                   "--delay=-1 to count on command, or with --delay=0");
        } else if (remote->control->owed.length < MAX_WAITING) {
            control_submit(remote->control, request + strlen("perf "), client);
        } else {
            refuse(client, "no perf has answered the earlier commands");
        }
    } else if (remote->monitor->awaited.length >= MAX_WAITING) {
        refuse(client, "QEMU does not answer");
    } else if (g_str_equal(request, "totals")) {
        monitor_execute(remote->monitor, "query-pmu", NULL, pass_reply,
                        GINT_TO_POINTER(client));
    } else if (g_str_has_prefix(request, "fault ")) {
        set_fault(remote, request + strlen("fault "), client);
    } else {
        refuse(client, "a request is one line");
    }
}

static int accept_own_user(int listener)
{
    int client = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    struct ucred peer;
    socklen_t size = sizeof(peer);

    if (getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &size) ||
        peer.uid != geteuid()) {
        close(client);
        return -1;
    }
    return client;
}

static int find_free_slot(const Remote *remote)
{
    for (int i = 0; i < REMOTE_CLIENTS; i++) {
        if (remote->clients[i] < 0) {
            return i;
        }
    }
    return -1;
}

static void prepare_poll(void *opaque, struct pollfd *fds)
{
    const Remote *remote = opaque;

    for (int i = 0; i < REMOTE_CLIENTS; i++) {
        fds[i] = (struct pollfd) { remote->clients[i], POLLIN };
    }
    fds[REMOTE_CLIENTS] = (struct pollfd) {
        find_free_slot(remote) < 0 ? -1 : remote->listener, POLLIN
    };
}

static void serve_ready_sockets(void *opaque, struct pollfd *fds)
{
    Remote *remote = opaque;

    for (int i = 0; i < REMOTE_CLIENTS; i++) {
        if (fds[i].revents) {
            serve_client(remote, remote->clients[i]);
            remote->clients[i] = -1;
        }
    }
    if (fds[REMOTE_CLIENTS].revents) {
        remote->clients[find_free_slot(remote)] =
            accept_own_user(remote->listener);
    }
}

bool remote_listen(Remote *remote, const SessionConfig *config,
                   Control *control, Monitor *monitor, GError **error)
{
    struct sockaddr_un address;
    socklen_t length;

    *remote = (Remote) {
        .listener = -1, .config = config, .control = control,
        .monitor = monitor,
    };
    memset(remote->clients, -1, sizeof(remote->clients));
    if (!config->name) {
        return true;
    }
    length = name_to_address(config->name, &address);
    remote->listener = socket(AF_UNIX,
                              SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (bind(remote->listener, (struct sockaddr *)&address, length) ||
        listen(remote->listener, REMOTE_CLIENTS)) {
        return error_set(error, "cannot take the name '%s': %s", config->name,
                         errno == EADDRINUSE ? "another run has it"
                                             : g_strerror(errno));
    }
    remote->watch = loop_add_poll(REMOTE_CLIENTS + 1, prepare_poll,
                                  serve_ready_sockets, remote);
    return true;
}

void remote_close(Remote *remote)
{
    g_clear_handle_id(&remote->watch, g_source_remove);
    close(remote->listener);
    for (int i = 0; i < REMOTE_CLIENTS; i++) {
        close(remote->clients[i]);
    }
}
