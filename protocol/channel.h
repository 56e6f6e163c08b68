/*
 * One end of the channel, which carries the standard streams
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_CHANNEL_H
#define PERFVM_CHANNEL_H

#include <poll.h>
#include <stdbool.h>

#include "protocol/frame.h"

/* The first streams are numbered as the command's file descriptors are. */
enum {
    STANDARD_STREAMS = 3,
    STREAM_CONTROL = STANDARD_STREAMS,
    STREAM_ACK,
    STREAM_COUNT,
};

/*
 * A sender has at most this many bytes of a stream under way. So both ends
 * can always read the channel, and a stalled stream holds up neither the
 * other streams nor a signal.
 */
#define STREAM_WINDOW (256 * 1024)

typedef struct Stream {
    int fd;             /* -1 if there is none yet, or no longer */
    bool sending;       /* from fd to the channel, not the other way */
    bool paused;        /* leave fd alone for now */
    bool has_sent;      /* any byte */
    bool ended;         /* FRAME_END has been sent or received */
    int error;          /* the errno that stopped the use of fd */
    size_t max_write;   /* what fd takes without blocking, once it's ready */
    size_t unconfirmed; /* bytes sent, for which no credit has come */
    size_t credited;    /* bytes pending, for which credit has gone */
    Queue pending;      /* bytes received, and not yet written */
} Stream;

typedef struct Channel {
    int fd;             /* non-blocking; -1 once the other end has gone */
    Queue incoming;
    Queue outgoing;
    Stream streams[STREAM_COUNT];
    bool credits_at_once;       /* the owner keeps the sender in check */
    bool interrupt_key_sent;    /* Ctrl-C went by; for the owner to clear */
} Channel;

#define CHANNEL_POLL_COUNT (1 + STREAM_COUNT)

/* The host sends standard input and control, and the guest the others. */
void channel_init(Channel *channel, int fd, bool is_host);
void channel_free(Channel *channel);

/* The channel owns fd, and closes it once it can no longer be used. */
void channel_attach(Channel *channel, int stream, int fd);

void channel_send(Channel *channel, FrameType type, uint32_t value);
void channel_send_text(Channel *channel, FrameType type, const char *text);

/* For a stream with no descriptor. The first returns how much it took. */
size_t channel_put(Channel *channel, int stream, const void *data,
                   size_t length);
void channel_consume(Channel *channel, int stream, uint32_t length);
void channel_end(Channel *channel, int stream);
void channel_refuse(Channel *channel, int stream, int error);

/* Write what the other end takes without a wait. */
void channel_flush(Channel *channel);

/* Call these two around poll(), with CHANNEL_POLL_COUNT entries. */
void channel_prepare_poll(const Channel *channel, struct pollfd *fds);
void channel_transfer(Channel *channel, const struct pollfd *fds);

/* Deal with the streams' frames, and return the next frame of another kind. */
FrameResult channel_receive(Channel *channel, Frame *frame);

#endif
