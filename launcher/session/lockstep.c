/*
 * The channel to a repeatable machine, which stops until each message is
 * answered
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * To keep a run repeatable, an answer may depend on the guest's message and on
 * the run's inputs, but never on when those arrive. So the guest's output is
 * credited at once, and a slow reader of it delays the answer instead. Input is
 * sent in blocks of a fixed size.
 */

#include <errno.h>
#include <unistd.h>

#include "session/lockstep.h"

/*
 * This bit of a message's length word lets the guest run on. It must match
 * hw/char/lockstep-port.c.
 */
#define ENDS_ANSWER (1u << 31)

#define INPUT_BLOCK (64 * 1024)

/*
 * If input pauses for this long, its writer may be waiting for the command's
 * output. We then give up on repeating the run, to avoid a deadlock.
 */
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

static void send_buffered_input(Lockstep *lockstep)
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
        send_buffered_input(lockstep);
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
            send_buffered_input(lockstep);
        }
    } else if (!length || (errno != EAGAIN && errno != EINTR)) {
        stream->error = length ? errno : 0;
        send_buffered_input(lockstep);
        channel_end(lockstep->channel, STDIN_FILENO);
    }
}

/*
 * Sends input until the guest's window is full or the input ends, and returns
 * whether that point is reached. Input that isn't ready when the command starts
 * may never come, as with a terminal, so it is not waited for.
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

static void send_frames(Lockstep *lockstep)
{
    Queue *frames = &lockstep->channel->outgoing;
    uint32_t header = GUINT32_TO_LE(frames->length |
                                    (lockstep->owes_answer ? ENDS_ANSWER : 0));

    queue_push(&lockstep->outgoing, &header, sizeof(header));
    queue_push(&lockstep->outgoing, queue_head(frames), frames->length);
    queue_drop(frames, frames->length);
    lockstep->owes_answer = false;
    channel_write_from(lockstep->channel, &lockstep->outgoing);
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

static bool answer_is_ready(Lockstep *lockstep)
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
    if (answer_is_ready(lockstep)) {
        send_frames(lockstep);
    }
    return take_question(lockstep);
}

void lockstep_prepare_poll(Lockstep *lockstep, struct pollfd *fds)
{
    const Stream *input = &lockstep->channel->streams[STDIN_FILENO];
    bool is_needed = answer_is_ready(lockstep) || lockstep->outgoing.length;

    fds[POLL_PORT].events = POLLIN | (is_needed ? POLLOUT : 0);
    if (lockstep->feeds_input) {
        fds[STDIN_FILENO] = (struct pollfd) {
            lockstep->input_timer.source ? input->fd : -1, POLLIN
        };
    }
}

void lockstep_transfer(Lockstep *lockstep, struct pollfd *fds)
{
    if (fds[POLL_PORT].revents & POLLOUT) {
        channel_write_from(lockstep->channel, &lockstep->outgoing);
    }
    if (fds[POLL_PORT].revents & ~POLLOUT) {
        channel_read_into(lockstep->channel, &lockstep->incoming);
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
