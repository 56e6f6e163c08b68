/*
 * One end of the channel, which carries the standard streams
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/ttydefaults.h>
#include <unistd.h>

#include "protocol/channel.h"

#define READ_SIZE (64 * 1024)
#define MAX_COPY (64 * 1024 * 1024)

/*
 * Stop reading when this much is queued to send. Otherwise a peer that never
 * reads could make our queue of replies grow without limit.
 */
#define OUTGOING_LIMIT (16 * STREAM_WINDOW)

void channel_init(Channel *channel, int fd, bool is_host)
{
    *channel = (Channel) { .fd = fd };
    for (int i = 0; i < STREAM_COUNT; i++) {
        channel->streams[i].fd = -1;
        channel->streams[i].sending =
            (i == STDIN_FILENO || i == STREAM_CONTROL) == is_host;
    }
}

static void close_fd(int *fd)
{
    if (*fd >= 0) {
        close(*fd);
        *fd = -1;
    }
}

void channel_free(Channel *channel)
{
    close_fd(&channel->fd);
    queue_free(&channel->incoming);
    queue_free(&channel->outgoing);
    for (int i = 0; i < STREAM_COUNT; i++) {
        close_fd(&channel->streams[i].fd);
        queue_free(&channel->streams[i].pending);
    }
}

void channel_attach(Channel *channel, int stream, int fd)
{
    struct stat status;
    /*
     * Other processes share the user's descriptors, so we can't set O_NONBLOCK
     * on them. Writes to a blocking one are kept small instead.
     */
    bool may_block = !(fcntl(fd, F_GETFL) & O_NONBLOCK) &&
                     (fstat(fd, &status) || !S_ISREG(status.st_mode));

    channel->streams[stream].fd = fd;
    channel->streams[stream].max_write = may_block ? PIPE_BUF : STREAM_WINDOW;
}

void channel_send(Channel *channel, FrameType type, uint32_t value)
{
    frame_push(&channel->outgoing, type, value, NULL, 0);
}

void channel_send_text(Channel *channel, FrameType type, const char *text)
{
    frame_push(&channel->outgoing, type, 0, text, strlen(text));
}

static short stream_events(const Channel *channel, const Stream *stream)
{
    if (stream->paused) {
        return 0;
    }
    if (stream->sending) {
        return stream->unconfirmed < STREAM_WINDOW &&
               channel->outgoing.length < STREAM_WINDOW ? POLLIN : 0;
    }
    return stream->pending.length ? POLLOUT : 0;
}

void channel_prepare_poll(const Channel *channel, struct pollfd *fds)
{
    for (int i = 0; i < STREAM_COUNT; i++) {
        const Stream *stream = &channel->streams[i];
        short events = stream_events(channel, stream);

        fds[i] = (struct pollfd) { events ? stream->fd : -1, events };
    }
    fds[STREAM_COUNT] = (struct pollfd) {
        .fd = channel->fd,
        .events = (channel->outgoing.length < OUTGOING_LIMIT ? POLLIN : 0) |
                  (channel->outgoing.length ? POLLOUT : 0),
    };
}

static bool should_retry(ssize_t result)
{
    return result < 0 && (errno == EAGAIN || errno == EINTR);
}

void channel_end(Channel *channel, int index)
{
    Stream *stream = &channel->streams[index];

    if (!stream->ended) {
        stream->ended = true;
        close_fd(&stream->fd);
        channel_send(channel, FRAME_END, index);
    }
}

size_t channel_put(Channel *channel, int index, const void *data, size_t length)
{
    Stream *stream = &channel->streams[index];

    length = MIN(length, MIN(STREAM_WINDOW - stream->unconfirmed, READ_SIZE));
    if (length) {
        stream->has_sent = true;
        stream->unconfirmed += length;
        frame_push(&channel->outgoing, FRAME_DATA, index, data, length);
        if (stream->copy && stream->copy->length < MAX_COPY) {
            queue_push(stream->copy, data, length);
        }
    }
    return length;
}

static void give_credit(Channel *channel, int index, uint32_t length)
{
    length = htole32(length);
    frame_push(&channel->outgoing, FRAME_CREDIT, index, &length,
               sizeof(length));
}

void channel_consume(Channel *channel, int index, uint32_t length)
{
    queue_drop(&channel->streams[index].pending, length);
    give_credit(channel, index, length);
}

static void read_stream(Channel *channel, int index)
{
    Stream *stream = &channel->streams[index];
    uint8_t data[READ_SIZE];
    size_t room = STREAM_WINDOW - stream->unconfirmed;
    ssize_t length = read(stream->fd, data, MIN(room, sizeof(data)));

    if (length > 0) {
        channel->interrupt_key_sent |= !!memchr(data, CINTR, length);
        channel_put(channel, index, data, length);
    } else if (!should_retry(length)) {
        stream->error = length ? errno : 0;
        channel_end(channel, index);
    }
}

void channel_refuse(Channel *channel, int index, int error)
{
    Stream *stream = &channel->streams[index];

    stream->error = error;
    queue_free(&stream->pending);
    close_fd(&stream->fd);
    channel_send(channel, FRAME_REFUSE, index);
}

static void write_stream(Channel *channel, int index)
{
    Stream *stream = &channel->streams[index];
    struct pollfd ready = { stream->fd, POLLOUT };
    uint32_t written = 0;

    /* Poll before each write, since two streams may lead into one pipe. */
    while (stream->pending.length && poll(&ready, 1, 0) > 0) {
        ssize_t length = write(stream->fd, queue_head(&stream->pending),
                               MIN(stream->pending.length, stream->max_write));

        if (should_retry(length)) {
            break;
        }
        if (length < 0) {
            channel_refuse(channel, index, errno);
            return;
        }
        queue_drop(&stream->pending, length);
        written += length;
    }
    if (written > stream->credited) {
        give_credit(channel, index, written - stream->credited);
    }
    stream->credited -= MIN(written, stream->credited);
}

void channel_read_into(Channel *channel, Queue *incoming)
{
    uint8_t data[READ_SIZE];
    ssize_t length = read(channel->fd, data, sizeof(data));

    if (length > 0) {
        queue_push(incoming, data, length);
    } else if (!should_retry(length)) {
        close_fd(&channel->fd);
    }
}

void channel_write_from(Channel *channel, Queue *outgoing)
{
    ssize_t length = write(channel->fd, queue_head(outgoing), outgoing->length);

    /*
     * On an error, drop the output but keep the descriptor open: the peer's
     * last frames may still be waiting to be read.
     */
    if (!should_retry(length)) {
        queue_drop(outgoing, length < 0 ? outgoing->length : length);
    }
}

void channel_flush(Channel *channel)
{
    channel_write_from(channel, &channel->outgoing);
}

void channel_transfer(Channel *channel, const struct pollfd *fds)
{
    short events = fds[STREAM_COUNT].revents;

    for (int i = 0; i < STREAM_COUNT; i++) {
        if (fds[i].revents && channel->streams[i].sending) {
            read_stream(channel, i);
        } else if (fds[i].revents) {
            write_stream(channel, i);
        }
    }
    if (events & POLLOUT) {
        channel_flush(channel);
    }
    if (events & ~POLLOUT) {
        channel_read_into(channel, &channel->incoming);
    }
}

/* Returns false if the frame breaks the protocol. */
static bool handle_stream_frame(Channel *channel, const Frame *frame)
{
    bool for_sender = frame->type == FRAME_CREDIT ||
                      frame->type == FRAME_REFUSE;
    Stream *stream;
    uint32_t credit;

    if (frame->value >= STREAM_COUNT) {
        return false;
    }
    stream = &channel->streams[frame->value];
    if (stream->sending != for_sender) {
        return false;
    }
    switch (frame->type) {
    case FRAME_DATA:
        if (stream->pending.length + frame->length >
            STREAM_WINDOW + stream->credited) {
            return false;
        }
        if (stream->error || stream->ended) {
            return true;
        }
        queue_push(&stream->pending, frame->payload, frame->length);
        if (channel->credits_at_once) {
            stream->credited += frame->length;
            give_credit(channel, frame->value, frame->length);
        }
        return true;
    case FRAME_END:
        stream->ended = true;
        return true;
    case FRAME_CREDIT:
        if (!frame_unpack(frame, &credit, sizeof(credit))) {
            return false;
        }
        /* A migrated guest may credit bytes that another launcher sent. */
        stream->unconfirmed -= MIN(le32toh(credit), stream->unconfirmed);
        return true;
    default:
        channel_end(channel, frame->value);
        return true;
    }
}

FrameResult channel_receive(Channel *channel, Frame *frame)
{
    for (;;) {
        FrameResult result = frame_pop(&channel->incoming, frame);

        if (result != FRAME_COMPLETE || frame->type < FRAME_DATA) {
            return result;
        }
        if (!handle_stream_frame(channel, frame)) {
            return FRAME_INVALID;
        }
    }
}
