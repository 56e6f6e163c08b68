/*
 * The client side of "perfvm ctl": find a named run, and send it a request
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_CTL_CLIENT_H
#define PERFVM_CTL_CLIENT_H

#include <json-glib/json-glib.h>
#include <sys/socket.h>
#include <sys/un.h>

/* Errors in this domain mean that the run doesn't exist, or has ended. */
#define CLIENT_RUN_ENDED g_quark_from_static_string("perfvm-run-ended")

typedef struct Client {
    const char *name;
    const char *shown_name;     /* the name, quoted for error messages */
    double timeout;             /* seconds to wait for a reply */
} Client;

/* Returns the length of the run's address, or 0 if @name doesn't fit. */
socklen_t name_to_address(const char *name, struct sockaddr_un *address);

/* Returns the sorted names of this user's runs. */
GStrv names_in_use(GError **error);

/*
 * Returns the reply, cut at any NUL. If the run refuses, @error has its reason.
 */
char *client_ask(const Client *client, const char *request, GError **error);

/* Sends a request that the run passes to QEMU, and returns QMP's "return". */
JsonNode *client_ask_qemu(const Client *client, const char *request,
                          GError **error);

#endif
