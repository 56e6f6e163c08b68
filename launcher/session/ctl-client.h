/*
 * Ask a run something by its name. remote.c is the other end.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_CTL_CLIENT_H
#define PERFVM_CTL_CLIENT_H

#include <json-glib/json-glib.h>

/* The domain of errors which mean that there is no such run, or no longer. */
#define CLIENT_RUN_ENDED g_quark_from_static_string("perfvm-run-ended")

typedef struct Client {
    const char *name;
    const char *shown_name;     /* for messages */
    double timeout;             /* in seconds */
} Client;

/* Returns the reply, up to any NUL. A refusal is an error. */
char *client_ask(const Client *client, const char *request, GError **error);

/* For a request that QEMU answers: returns what its command returned. */
JsonNode *client_ask_qemu(const Client *client, const char *request,
                          GError **error);

#endif
