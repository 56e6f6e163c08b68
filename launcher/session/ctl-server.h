/*
 * The server side of "perfvm ctl": the socket at which a named run listens
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_CTL_SERVER_H
#define PERFVM_CTL_SERVER_H

#include "session/perf-control.h"
#include "vm/monitor.h"

#define REMOTE_CLIENTS 16

typedef struct Remote {
    int listener;                   /* -1 for a run with no name */
    int clients[REMOTE_CLIENTS];    /* connected, with no request yet; or -1 */
    guint watch;
    const SessionConfig *config;
    Control *control;
    Monitor *monitor;
} Remote;

/*
 * Listens if the run has a name, and serves clients from the main loop. Fails
 * if the name is taken.
 */
bool remote_listen(Remote *remote, const SessionConfig *config,
                   Control *control, Monitor *monitor, GError **error);
void remote_close(Remote *remote);

#endif
