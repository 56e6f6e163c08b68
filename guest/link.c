/*
 * The guest's end of the channel, which all of init's threads share
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * Only the main thread reads the channel, and it waits for nothing else. The
 * others wait here, for bytes or for room.
 */

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "guest/init.h"

static Channel channel = { .fd = -1 };
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t stream_moved[STREAM_COUNT];
static int doorbell[2];

void link_open(int port)
{
    if (pipe2(doorbell, O_NONBLOCK | O_CLOEXEC)) {
        fail("cannot open a pipe: %s", strerror(errno));
    }
    for (int i = 0; i < STREAM_COUNT; i++) {
        pthread_cond_init(&stream_moved[i], NULL);
    }
    channel_init(&channel, port, false);
}

void link_wake(void)
{
    (void)!write(doorbell[1], "", 1);
}

static void flush(void)
{
    if (channel.outgoing.length) {
        channel_flush(&channel);
    }
    if (channel.outgoing.length) {
        link_wake();
    }
}

static void flush_and_unlock(void)
{
    flush();
    pthread_mutex_unlock(&lock);
}

void link_send(FrameType type, uint32_t value, const void *payload,
               size_t length)
{
    pthread_mutex_lock(&lock);
    frame_push(&channel.outgoing, type, value, payload, length);
    flush_and_unlock();
}

bool link_write(int stream, const void *data, size_t length)
{
    pthread_mutex_lock(&lock);
    while (length && !channel.streams[stream].ended) {
        size_t taken = channel_put(&channel, stream, data, length);

        if (!taken) {
            flush();
            pthread_cond_wait(&stream_moved[stream], &lock);
        }
        data += taken;
        length -= taken;
    }
    flush_and_unlock();
    return !length;
}

size_t link_read(int index, void *data, size_t size)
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

void link_refuse(int stream)
{
    pthread_mutex_lock(&lock);
    channel_refuse(&channel, stream, EPIPE);
    flush_and_unlock();
}

bool link_wait(int other, int milliseconds)
{
    struct pollfd fds[CHANNEL_POLL_COUNT + 2] = {
        [CHANNEL_POLL_COUNT] = { doorbell[0], POLLIN }, { other, POLLIN },
    };
    char rings[256];

    pthread_mutex_lock(&lock);
    channel_prepare_poll(&channel, fds);
    pthread_mutex_unlock(&lock);
    poll(fds, ARRAY_SIZE(fds), milliseconds);
    if (fds[CHANNEL_POLL_COUNT].revents) {
        (void)!read(doorbell[0], rings, sizeof(rings));
    }
    pthread_mutex_lock(&lock);
    channel_transfer(&channel, fds);
    pthread_mutex_unlock(&lock);
    return fds[CHANNEL_POLL_COUNT + 1].revents;
}

bool link_receive(Frame *frame)
{
    bool can_move[STREAM_COUNT];
    FrameResult result;

    pthread_mutex_lock(&lock);
    result = channel_receive(&channel, frame);
    for (int i = 0; i < STREAM_COUNT; i++) {
        const Stream *stream = &channel.streams[i];

        can_move[i] = stream->ended || (stream->sending ?
            stream->unconfirmed < STREAM_WINDOW : stream->pending.length);
    }
    pthread_mutex_unlock(&lock);
    for (int i = 0; i < STREAM_COUNT; i++) {
        if (can_move[i]) {
            pthread_cond_broadcast(&stream_moved[i]);
        }
    }
    if (result == FRAME_INVALID) {
        fail("invalid frame from the host");
    }
    return result == FRAME_COMPLETE;
}

void link_finish(void)
{
    for (;;) {
        link_wait(-1, -1);
    }
}

static void send_text(FrameType type, const char *format, va_list arguments)
{
    char text[512];

    vsnprintf(text, sizeof(text), format, arguments);
    if (channel.fd >= 0) {
        link_send(type, 0, text, strlen(text));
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
    link_finish();
}
