/*
 * The socket at which "perfvm ctl" reaches a run
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_REMOTE_H
#define PERFVM_REMOTE_H

#include "session/control.h"
#include "vm/monitor.h"

#define REMOTE_CLIENTS 16
#define REMOTE_POLL_COUNT (1 + REMOTE_CLIENTS)

typedef struct Remote {
    int listener;                   /* -1 for a run with no name */
    int clients[REMOTE_CLIENTS];    /* those that have yet to speak, or -1 */
    const Options *options;
    Control *control;
    Monitor *monitor;
} Remote;

/* Exits if the name is taken. */
void remote_listen(Remote *remote, const Options *options, Control *control,
                   Monitor *monitor);
void remote_close(Remote *remote);

/* Call these two around poll(). */
void remote_prepare_poll(const Remote *remote, struct pollfd *fds);
void remote_serve(Remote *remote, const struct pollfd *fds);

#endif
