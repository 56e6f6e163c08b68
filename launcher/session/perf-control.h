/*
 * Pass commands to the guest's perf, and its acknowledgements back
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_PERF_CONTROL_H
#define PERFVM_PERF_CONTROL_H

#include "protocol/channel.h"
#include "session/config.h"

#define CONTROL_POLL_COUNT 2

typedef struct Control {
    int commands;       /* the descriptors of --control, or -1 */
    int acks;
    GString *line;      /* what has come of the next command */
    bool line_is_cut;
    Queue outbox;       /* whole lines */
    GQueue owed;        /* for each line under way, who gets the answer */
} Control;

/* How the command's perf comes by its --control. */
typedef enum Connection {
    CONTROL_NONE,       /* the run has no FIFOs */
    CONTROL_OFFERED,    /* in $PERFVM_CONTROL */
    CONTROL_ADDED,      /* to the command's words */
    CONTROL_WITHHELD,   /* from a perf stat whose times it would spoil */
} Connection;

Connection control_connection(const SessionConfig *config);

void control_init(Control *control, const SessionConfig *config);
void control_free(Control *control);

/* Call these two around poll(), once the guest is up. */
void control_prepare_poll(Control *control, Channel *channel,
                          struct pollfd *fds);
void control_transfer(Control *control, Channel *channel,
                      const struct pollfd *fds);

/* Takes over @client, which is closed once perf has dealt with the line. */
void control_submit(Control *control, const char *command, int client);

#endif
