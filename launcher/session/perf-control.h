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
    GString *line;      /* the part of a command read so far */
    bool line_is_cut;
    Queue outbox;       /* complete commands, not yet sent to the guest */
    GQueue owed;        /* for each unanswered command, who gets the answer */
} Control;

/* How a perf in the command gets its --control option. */
typedef enum Connection {
    CONTROL_NONE,       /* the guest has no control FIFOs */
    CONTROL_OFFERED,    /* the command may use $PERFVM_CONTROL */
    CONTROL_ADDED,      /* we add the option to the command line */
    CONTROL_WITHHELD,   /* the option would spoil perf stat's times */
} Connection;

Connection control_connection(const SessionConfig *config);

void control_init(Control *control, const SessionConfig *config);
void control_free(Control *control);

/* Once the guest is up, call the first before poll() and the second after. */
void control_prepare_poll(Control *control, Channel *channel,
                          struct pollfd *fds);
void control_transfer(Control *control, Channel *channel,
                      const struct pollfd *fds);

/*
 * Queues @command for perf. Takes ownership of the socket @client, and closes
 * it once perf has handled the command.
 */
void control_submit(Control *control, const char *command, int client);

#endif
