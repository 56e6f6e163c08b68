/*
 * What the command gets for each of our standard streams
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_STREAMS_H
#define PERFVM_STREAMS_H

#include "protocol/channel.h"
#include "session/config.h"

/* Returns the kinds of the three streams, packed as FRAME_START's value. */
uint32_t streams_kinds(const SessionConfig *config);
bool streams_have_terminal(const SessionConfig *config);

void streams_attach(Channel *channel, const SessionConfig *config);

/* If stdin is a file, sends its offset and size. The guest reads on demand. */
void streams_describe_input(Channel *channel, const SessionConfig *config);

/*
 * Handles FRAME_ASK_INPUT or FRAME_INPUT_USED. Returns false if the frame
 * breaks the protocol.
 */
bool streams_serve_input(Channel *channel, const SessionConfig *config,
                         const Frame *frame);

#endif
