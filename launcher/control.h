/*
 * Pass commands to the guest's perf, and its acknowledgements back
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_CONTROL_H
#define PERFVM_CONTROL_H

#include "channel/channel.h"
#include "options.h"

#define CONTROL_POLL_COUNT 2

typedef struct Control {
    int commands;       /* the descriptors of --control, or -1 */
    int acks;
    GString *line;      /* what has come of the next command */
    bool line_is_cut;
    Queue outbox;       /* whole lines */
    GQueue owed;        /* for each acknowledgement to come, who gets it */
    bool perf_is_stat;
} Control;

/* Opens what --control names, before any other file. Exits on an error. */
void control_open(Options *options, const char *specification);

void control_init(Control *control, const Options *options);
void control_free(Control *control);

/* Call these two around poll(), once the guest is up. */
void control_prepare_poll(const Control *control, const Channel *channel,
                          struct pollfd *fds);
void control_transfer(Control *control, Channel *channel,
                      const struct pollfd *fds);

/* Takes over @client, which is closed after the acknowledgement, if any. */
void control_submit(Control *control, const char *command, int client);

#endif
