/*
 * The channel of a repeatable machine, which waits for each of our answers
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * An answer depends on the guest's question and the run's inputs, and never on
 * when they arrive. So output gets its credit at once, a slow reader delays
 * the answer instead, and input is cut into blocks of one size.
 */

#include <errno.h>
#include <unistd.h>

#include "session/lockstep.h"

/* As in hw/char/lockstep-port.c. */
#define ENDS_ANSWER (1u << 31)

#define INPUT_BLOCK (64 * 1024)

/* A writer that is silent for this long may be waiting for the command. */
#define INPUT_PATIENCE_US (3 * G_USEC_PER_SEC)

#define POLL_PORT STREAM_COUNT

void lockstep_init(Lockstep *lockstep, Channel *channel, LockstepFn *on_broken,
                   void *opaque)
{
    *lockstep = (Lockstep) { channel, on_broken, opaque };
    channel->credits_at_once = true;
}

void lockstep_free(Lockstep *lockstep)
{
    timer_stop(&lockstep->input_timer);
    queue_free(&lockstep->incoming);
    queue_free(&lockstep->outgoing);
    queue_free(&lockstep->input);
}

static void put_input(Lockstep *lockstep)
{
    channel_put(lockstep->channel, STDIN_FILENO, queue_head(&lockstep->input),
                lockstep->input.length);
    queue_drop(&lockstep->input, lockstep->input.length);
}

void lockstep_break(Lockstep *lockstep, const char *cause)
{
    if (lockstep->channel && !lockstep->is_broken) {
        lockstep->is_broken = true;
        lockstep->feeds_input = lockstep->channel->credits_at_once = false;
        timer_stop(&lockstep->input_timer);
        put_input(lockstep);
        lockstep->on_broken(lockstep->opaque, cause);
    }
}

static void give_up_on_input(void *opaque)
{
    lockstep_break(opaque, "its input came with pauses; take it from a file");
}

static bool is_readable(int fd)
{
    return poll(&(struct pollfd) { fd, POLLIN }, 1, 0) > 0;
}

static bool wants_input(const Lockstep *lockstep)
{
    const Stream *stream = &lockstep->channel->streams[STDIN_FILENO];

    return lockstep->feeds_input && stream->fd >= 0 &&
           stream->unconfirmed + INPUT_BLOCK <= STREAM_WINDOW;
}

static void read_input(Lockstep *lockstep, Stream *stream)
{
    uint8_t data[INPUT_BLOCK];
    ssize_t length = read(stream->fd, data,
                          sizeof(data) - lockstep->input.length);

    if (length > 0) {
        queue_push(&lockstep->input, data, length);
        if (lockstep->input.length == INPUT_BLOCK) {
            put_input(lockstep);
        }
    } else if (!length || (errno != EAGAIN && errno != EINTR)) {
        stream->error = length ? errno : 0;
        put_input(lockstep);
        channel_end(lockstep->channel, STDIN_FILENO);
    }
}

/*
 * Returns whether the guest's window is full. Input that hasn't begun with the
 * command may never come, as from a terminal, so nothing waits for that.
 */
static bool feed_input(Lockstep *lockstep)
{
    Stream *stream = &lockstep->channel->streams[STDIN_FILENO];

    if (!lockstep->input_is_tried && !stream->paused) {
        lockstep->input_is_tried = true;
        lockstep->feeds_input = !isatty(stream->fd) && is_readable(stream->fd);
    }
    while (wants_input(lockstep) && is_readable(stream->fd)) {
        timer_stop(&lockstep->input_timer);
        read_input(lockstep, stream);
    }
    if (wants_input(lockstep)) {
        timer_start(&lockstep->input_timer, INPUT_PATIENCE_US, give_up_on_input,
                    lockstep);
    }
    return !wants_input(lockstep);
}

static bool output_has_room(Lockstep *lockstep)
{
    bool has_room = true;

    for (int i = 0; i < STREAM_COUNT; i++) {
        const Stream *stream = &lockstep->channel->streams[i];

        if (!stream->sending && stream->error) {
            lockstep_break(lockstep, "its output could not all be written");
        }
        has_room &= stream->pending.length <= STREAM_WINDOW;
    }
    return has_room;
}

static void flush(Lockstep *lockstep)
{
    Queue *outgoing = &lockstep->outgoing;
    ssize_t length = write(lockstep->channel->fd, queue_head(outgoing),
                           outgoing->length);

    if (length >= 0 || errno != EAGAIN) {
        queue_drop(outgoing, length < 0 ? outgoing->length : length);
    }
}

static void send_frames(Lockstep *lockstep)
{
    Queue *frames = &lockstep->channel->outgoing;
    uint32_t header = GUINT32_TO_LE(frames->length |
                                    (lockstep->owes_answer ? ENDS_ANSWER : 0));

    queue_push(&lockstep->outgoing, &header, sizeof(header));
    queue_push(&lockstep->outgoing, queue_head(frames), frames->length);
    queue_drop(frames, frames->length);
    lockstep->owes_answer = false;
    flush(lockstep);
}

static bool take_question(Lockstep *lockstep)
{
    Queue *incoming = &lockstep->incoming;
    uint32_t length;

    if (lockstep->owes_answer || incoming->length < sizeof(length)) {
        return false;
    }
    memcpy(&length, queue_head(incoming), sizeof(length));
    length = GUINT32_FROM_LE(length);
    if (incoming->length - sizeof(length) < length) {
        return false;
    }
    queue_push(&lockstep->channel->incoming,
               queue_head(incoming) + sizeof(length), length);
    queue_drop(incoming, sizeof(length) + length);
    lockstep->owes_answer = true;
    return true;
}

static bool is_due(Lockstep *lockstep)
{
    bool has_room;

    if (lockstep->is_paused || lockstep->outgoing.length) {
        return false;
    }
    has_room = output_has_room(lockstep);
    if (lockstep->is_broken) {
        return lockstep->owes_answer || lockstep->channel->outgoing.length;
    }
    return lockstep->owes_answer && has_room && feed_input(lockstep);
}

bool lockstep_answer(Lockstep *lockstep)
{
    if (is_due(lockstep)) {
        send_frames(lockstep);
    }
    return take_question(lockstep);
}

void lockstep_prepare_poll(Lockstep *lockstep, struct pollfd *fds)
{
    const Stream *input = &lockstep->channel->streams[STDIN_FILENO];
    bool is_needed = is_due(lockstep) || lockstep->outgoing.length;

    fds[POLL_PORT].events = POLLIN | (is_needed ? POLLOUT : 0);
    if (lockstep->feeds_input) {
        fds[STDIN_FILENO] = (struct pollfd) {
            lockstep->input_timer.source ? input->fd : -1, POLLIN
        };
    }
}

static void read_port(Lockstep *lockstep)
{
    int *fd = &lockstep->channel->fd;
    uint8_t data[INPUT_BLOCK];
    ssize_t length = read(*fd, data, sizeof(data));

    if (length > 0) {
        queue_push(&lockstep->incoming, data, length);
    } else if (!length || errno != EAGAIN) {
        close(*fd);
        *fd = -1;
    }
}

void lockstep_transfer(Lockstep *lockstep, struct pollfd *fds)
{
    if (fds[POLL_PORT].revents & POLLOUT) {
        flush(lockstep);
    }
    if (fds[POLL_PORT].revents & ~POLLOUT) {
        read_port(lockstep);
    }
    fds[POLL_PORT].revents = 0;
    if (lockstep->feeds_input) {
        fds[STDIN_FILENO].revents = 0;
    } else if (fds[STDIN_FILENO].revents) {
        lockstep_break(lockstep, isatty(STDIN_FILENO) ?
                       "it got input from the terminal" :
                       "its input began late; take it from a file");
    }
}
