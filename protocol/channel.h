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
 * A sender has at most this many bytes of a stream unconfirmed, and the
 * receiver buffers that many. So both ends can always read the channel, and a
 * stalled stream holds up neither the other streams nor a signal.
 */
#define STREAM_WINDOW (256 * 1024)

typedef struct Stream {
    int fd;             /* -1 if there is none yet, or no longer */
    bool sending;       /* from fd to the channel, not the other way */
    bool paused;        /* leave fd alone for now */
    bool has_sent;      /* at least one byte has been sent */
    bool ended;         /* FRAME_END has been sent or received */
    int error;          /* the errno that stopped the use of fd */
    size_t max_write;   /* what fd takes without blocking, once it's ready */
    size_t unconfirmed; /* bytes sent, for which no credit has come */
    size_t credited;    /* pending bytes that were credited early */
    Queue pending;      /* bytes received, and not yet written */
    Queue *copy;        /* gets the first bytes that are sent, if not NULL */
} Stream;

typedef struct Channel {
    int fd;             /* non-blocking; -1 once the other end has gone */
    Queue incoming;
    Queue outgoing;
    Stream streams[STREAM_COUNT];
    bool credits_at_once;       /* credit on receipt, not when written */
    bool interrupt_key_sent;    /* Ctrl-C was sent; the owner clears this */
} Channel;

#define CHANNEL_POLL_COUNT (1 + STREAM_COUNT)

/* The host sends standard input and control, and the guest the others. */
void channel_init(Channel *channel, int fd, bool is_host);
void channel_free(Channel *channel);

/* The channel takes ownership of @fd, and closes it when the stream ends. */
void channel_attach(Channel *channel, int stream, int fd);

void channel_send(Channel *channel, FrameType type, uint32_t value);
void channel_send_text(Channel *channel, FrameType type, const char *text);

/*
 * These serve a stream whose data the owner handles itself, with no descriptor.
 * channel_put() returns how many bytes the window had room for.
 */
size_t channel_put(Channel *channel, int stream, const void *data,
                   size_t length);
void channel_consume(Channel *channel, int stream, uint32_t length);
void channel_end(Channel *channel, int stream);
void channel_refuse(Channel *channel, int stream, int error);

/* Writes as much of the outgoing queue as is possible without blocking. */
void channel_flush(Channel *channel);

/* One read or write of the channel's descriptor, with a queue of any owner. */
void channel_read_into(Channel *channel, Queue *incoming);
void channel_write_from(Channel *channel, Queue *outgoing);

/*
 * Call the first before poll() and the second after it. @fds has
 * CHANNEL_POLL_COUNT entries.
 */
void channel_prepare_poll(const Channel *channel, struct pollfd *fds);
void channel_transfer(Channel *channel, const struct pollfd *fds);

/*
 * Handles the frames of streams, and returns the next frame of any other kind.
 */
FrameResult channel_receive(Channel *channel, Frame *frame);

#endif
