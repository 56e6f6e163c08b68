/*
 * The socket at which "perfvm ctl" reaches a run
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
#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "session/remote.h"
#include "util/report.h"
#include "vm/faults.h"

/* Each that waits takes a descriptor. */
#define MAX_WAITING 64

void remote_listen(Remote *remote, const Options *options, Control *control,
                   Monitor *monitor)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    int length;

    *remote = (Remote) {
        .listener = -1, .options = options, .control = control,
        .monitor = monitor,
    };
    memset(remote->clients, -1, sizeof(remote->clients));
    if (!options->name) {
        return;
    }
    length = 1 + g_snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1,
                            "perfvm/%u/%s", geteuid(), options->name);
    remote->listener = socket(AF_UNIX,
                              SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (bind(remote->listener, (struct sockaddr *)&address,
             offsetof(struct sockaddr_un, sun_path) + length) ||
        listen(remote->listener, REMOTE_CLIENTS)) {
        die("cannot take the name '%s': %s", options->name,
            errno == EADDRINUSE ? "another run has it" : g_strerror(errno));
    }
}

void remote_close(Remote *remote)
{
    close(remote->listener);
    for (int i = 0; i < REMOTE_CLIENTS; i++) {
        close(remote->clients[i]);
    }
}

static void answer(const char *text, void *client)
{
    send(GPOINTER_TO_INT(client), text, strlen(text), MSG_NOSIGNAL);
    close(GPOINTER_TO_INT(client));
}

static void refuse(int client, const char *reason)
{
    g_autofree char *text = g_strconcat("refused: ", reason, NULL);

    answer(text, GINT_TO_POINTER(client));
}

static void set_fault(Remote *remote, const char *setting, int client)
{
    g_autofree char *error = NULL;
    g_autofree char *arguments = fault_arguments(remote->options->arch, setting,
                                                 &error);

    if (arguments) {
        monitor_execute(remote->monitor, "qom-set", arguments, answer,
                        GINT_TO_POINTER(client));
    } else {
        refuse(client, error);
    }
}

static void serve_client(Remote *remote, int client)
{
    char request[PIPE_BUF] = "";

    if (recv(client, request, sizeof(request) - 1, 0) <= 0) {
        close(client);
    } else if (g_str_has_prefix(request, "perf ") && !strchr(request, '\n')) {
        if (control_connection(remote->options) == CONTROL_WITHHELD) {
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
        monitor_execute(remote->monitor, "query-pmu", "", answer,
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

static int free_slot(const Remote *remote)
{
    for (int i = 0; i < REMOTE_CLIENTS; i++) {
        if (remote->clients[i] < 0) {
            return i;
        }
    }
    return -1;
}

void remote_prepare_poll(const Remote *remote, struct pollfd *fds)
{
    for (int i = 0; i < REMOTE_CLIENTS; i++) {
        fds[i] = (struct pollfd) { remote->clients[i], POLLIN };
    }
    fds[REMOTE_CLIENTS] = (struct pollfd) {
        free_slot(remote) < 0 ? -1 : remote->listener, POLLIN
    };
}

void remote_serve(Remote *remote, const struct pollfd *fds)
{
    for (int i = 0; i < REMOTE_CLIENTS; i++) {
        if (fds[i].revents) {
            serve_client(remote, remote->clients[i]);
            remote->clients[i] = -1;
        }
    }
    if (fds[REMOTE_CLIENTS].revents) {
        remote->clients[free_slot(remote)] = accept_own_user(remote->listener);
    }
}
