/*
 * The client side of "perfvm ctl": find a named run, and send it a request
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "session/ctl-client.h"
#include "util/error.h"
#include "vm/monitor.h"

#define MAX_PACKET (1 << 20)
#define REFUSED "refused: "

/* The sockets are in the abstract namespace, under the user's id. */
#define PREFIX "perfvm/%u/"

socklen_t name_to_address(const char *name, struct sockaddr_un *address)
{
    size_t room = sizeof(address->sun_path) - 1, length;

    *address = (struct sockaddr_un) { .sun_family = AF_UNIX };
    length = g_snprintf(address->sun_path + 1, room, PREFIX "%s", geteuid(),
                        name);
    return length < room ? offsetof(struct sockaddr_un, sun_path) + 1 + length
                         : 0;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GStrv names_in_use(GError **error)
{
    g_autofree char *pattern =
        g_strdup_printf("(*LF) @" PREFIX "([A-Za-z0-9_.-]+)$", geteuid());
    g_autoptr(GRegex) regex =
        g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *sockets = NULL;
    g_autoptr(GMatchInfo) match = NULL;
    GPtrArray *names;

    if (!g_file_get_contents("/proc/net/unix", &sockets, NULL, error)) {
        return NULL;
    }
    names = g_ptr_array_new();
    for (g_regex_match(regex, sockets, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);

        /* A name appears once more for each client that is connected to it. */
        if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL)) {
            g_ptr_array_add(names, g_steal_pointer(&name));
        }
    }
    g_ptr_array_sort(names, compare_names);
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, false);
}

/*
 * Sends @request and reads the reply until the run closes the socket. Returns 0
 * or a negative errno, which is -EPERM if the run is another user's.
 */
static int send_and_receive(const Client *client, int fd, const char *request,
                            GString *reply)
{
    g_autofree char *packet = g_malloc(MAX_PACKET);
    struct timespec timeout = { client->timeout };
    struct pollfd readable = { fd, POLLIN };
    struct sockaddr_un address;
    socklen_t size = name_to_address(client->name, &address);
    struct ucred peer;
    socklen_t peer_size = sizeof(peer);
    ssize_t length;

    if (connect(fd, (struct sockaddr *)&address, size) ||
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &peer_size)) {
        return -ECONNREFUSED;
    }
    if (peer.uid != geteuid()) {
        return -EPERM;
    }
    if (send(fd, request, strlen(request), MSG_NOSIGNAL) < 0) {
        return -errno;
    }
    timeout.tv_nsec = (client->timeout - timeout.tv_sec) * 1e9;
    do {
        if (!ppoll(&readable, 1, &timeout, NULL)) {
            return -ETIMEDOUT;
        }
        length = recv(fd, packet, MAX_PACKET, 0);
        if (length < 0) {
            return -errno;
        }
        g_string_append_len(reply, packet, length);
    } while (length);
    return reply->len ? 0 : -ECONNRESET;
}

static void set_no_such_run(const Client *client, GError **error)
{
    g_auto(GStrv) names = names_in_use(error);
    g_autofree char *list = names ? g_strjoinv(", ", names) : NULL;

    if (list) {
        g_set_error(error, CLIENT_RUN_ENDED, 0,
                    "you have no run named %s; yours are: %s",
                    client->shown_name, *list ? list : "none");
    }
}

char *client_ask(const Client *client, const char *request, GError **error)
{
    g_autoptr(GString) reply = g_string_new(NULL);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    int failure;

    if (fd < 0) {
        error_set(error, "cannot make a socket: %s", g_strerror(errno));
        return NULL;
    }
    failure = send_and_receive(client, fd, request, reply);
    close(fd);
    if (failure == -EPERM) {
        error_set(error, "another user has taken the name %s",
                  client->shown_name);
    } else if (failure == -ETIMEDOUT) {
        error_set(error, "no answer from %s in %g seconds; is a perf running "
                  "with --control=$PERFVM_CONTROL?", client->shown_name,
                  client->timeout);
    } else if (failure == -ECONNRESET) {
        g_set_error(error, CLIENT_RUN_ENDED, 0, "%s ended before it answered",
                    client->shown_name);
    } else if (failure) {
        set_no_such_run(client, error);
    } else if (g_str_has_prefix(reply->str, REFUSED)) {
        error_set(error, "%s", reply->str + strlen(REFUSED));
    } else {
        return g_strdup(reply->str);
    }
    return NULL;
}

JsonNode *client_ask_qemu(const Client *client, const char *request,
                          GError **error)
{
    g_autofree char *text = client_ask(client, request, error);
    g_autoptr(JsonNode) reply = text ? json_from_string(text, NULL) : NULL;
    JsonObject *object = reply && JSON_NODE_HOLDS_OBJECT(reply)
                         ? json_node_get_object(reply) : NULL;

    if (object && json_object_has_member(object, "return")) {
        return json_object_dup_member(object, "return");
    }
    if (object && monitor_error(reply)) {
        error_set(error, "%s", monitor_error(reply));
    } else if (text) {
        error_set(error, "the answer from %s is not QEMU's",
                  client->shown_name);
    }
    return NULL;
}
