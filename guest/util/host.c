/*
 * The guest's end of the channel, which all of init's threads share
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * Only the main thread reads the channel, so it must never block on anything
 * else. The other threads block here, until their stream has data or room.
 */

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "guest/util/util.h"

static Channel channel = { .fd = -1 };
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t stream_moved[STREAM_COUNT];
static int wakeup_pipe[2];

void host_connect(int port)
{
    if (pipe2(wakeup_pipe, O_NONBLOCK | O_CLOEXEC)) {
        fail("cannot open a pipe: %s", strerror(errno));
    }
    for (int i = 0; i < STREAM_COUNT; i++) {
        pthread_cond_init(&stream_moved[i], NULL);
    }
    channel_init(&channel, port, false);
}

void host_interrupt_poll(void)
{
    (void)!write(wakeup_pipe[1], "", 1);
}

static void flush_channel(void)
{
    if (channel.outgoing.length) {
        channel_flush(&channel);
    }
    /* The main thread sends the rest, when the port has room for it. */
    if (channel.outgoing.length) {
        host_interrupt_poll();
    }
}

static void flush_and_unlock(void)
{
    flush_channel();
    pthread_mutex_unlock(&lock);
}

void host_send(FrameType type, uint32_t value, const void *payload,
               size_t length)
{
    pthread_mutex_lock(&lock);
    frame_push(&channel.outgoing, type, value, payload, length);
    flush_and_unlock();
}

bool host_write_stream(int stream, const void *data, size_t length)
{
    pthread_mutex_lock(&lock);
    while (length && !channel.streams[stream].ended) {
        size_t taken = channel_put(&channel, stream, data, length);

        if (!taken) {
            flush_channel();
            pthread_cond_wait(&stream_moved[stream], &lock);
        }
        data += taken;
        length -= taken;
    }
    flush_and_unlock();
    return !length;
}

size_t host_read_stream(int index, void *data, size_t size)
{
    Stream *stream = &channel.streams[index];

    pthread_mutex_lock(&lock);
    while (!stream->pending.length && !stream->ended) {
        pthread_cond_wait(&stream_moved[index], &lock);
    }
    size = MIN(size, stream->pending.length);
    if (size) {
        memcpy(data, queue_head(&stream->pending), size);
        channel_consume(&channel, index, size);
    }
    flush_and_unlock();
    return size;
}

void host_refuse_stream(int stream)
{
    pthread_mutex_lock(&lock);
    channel_refuse(&channel, stream, EPIPE);
    flush_and_unlock();
}

bool host_poll(int other, int milliseconds)
{
    struct pollfd fds[CHANNEL_POLL_COUNT + 2] = {
        [CHANNEL_POLL_COUNT] = { wakeup_pipe[0], POLLIN }, { other, POLLIN },
    };
    char wakeups[256];

    pthread_mutex_lock(&lock);
    channel_prepare_poll(&channel, fds);
    pthread_mutex_unlock(&lock);
    poll(fds, ARRAY_SIZE(fds), milliseconds);
    if (fds[CHANNEL_POLL_COUNT].revents) {
        (void)!read(wakeup_pipe[0], wakeups, sizeof(wakeups));
    }
    pthread_mutex_lock(&lock);
    channel_transfer(&channel, fds);
    pthread_mutex_unlock(&lock);
    return fds[CHANNEL_POLL_COUNT + 1].revents;
}

/* Whether a thread that is waiting to read or write @stream can go on. */
static bool stream_is_ready(const Stream *stream)
{
    if (stream->ended) {
        return true;
    }
    return stream->sending ? stream->unconfirmed < STREAM_WINDOW
                           : stream->pending.length > 0;
}

bool host_receive(Frame *frame)
{
    bool is_ready[STREAM_COUNT];
    FrameResult result;

    pthread_mutex_lock(&lock);
    result = channel_receive(&channel, frame);
    for (int i = 0; i < STREAM_COUNT; i++) {
        is_ready[i] = stream_is_ready(&channel.streams[i]);
    }
    pthread_mutex_unlock(&lock);
    for (int i = 0; i < STREAM_COUNT; i++) {
        if (is_ready[i]) {
            pthread_cond_broadcast(&stream_moved[i]);
        }
    }
    if (result == FRAME_INVALID) {
        fail("invalid frame from the host");
    }
    return result == FRAME_COMPLETE;
}

void host_await_shutdown(void)
{
    for (;;) {
        host_poll(-1, -1);
    }
}

static void send_text(FrameType type, const char *format, va_list arguments)
{
    char text[512];

    vsnprintf(text, sizeof(text), format, arguments);
    if (channel.fd >= 0) {
        host_send(type, 0, text, strlen(text));
    } else {
        fprintf(stderr, "\n" INIT_FAILURE_PREFIX "%s\n", text);
    }
}

void hint(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    send_text(FRAME_HINT, format, arguments);
    va_end(arguments);
}

void fail(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    send_text(FRAME_FAILURE, format, arguments);
    va_end(arguments);
    while (channel.fd < 0) {
        pause();
    }
    host_await_shutdown();
}
