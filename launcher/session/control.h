/*
 * Pass commands to the guest's perf, and its acknowledgements back
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_CONTROL_H
#define PERFVM_CONTROL_H

#include "cli/options.h"
#include "protocol/channel.h"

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

Connection control_connection(const Options *options);

/* Opens what --control names, before any other file. Exits on an error. */
void control_open(Options *options, const char *specification);

void control_init(Control *control, const Options *options);
void control_free(Control *control);

/* Call these two around poll(), once the guest is up. */
void control_prepare_poll(const Control *control, const Channel *channel,
                          struct pollfd *fds);
void control_transfer(Control *control, Channel *channel,
                      const struct pollfd *fds);

/* Takes over @client, which is closed once perf has dealt with the line. */
void control_submit(Control *control, const char *command, int client);

#endif
