/*
 * Carry bytes between the channel and the command's descriptors
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * Each descriptor has a thread, because O_NONBLOCK is no help with a pipe: a
 * program that splices to or from one holds its lock while it waits for the
 * other file, and that may be a file that init has to serve.
 */

#include <errno.h>
#include <stdatomic.h>
#include <sys/ttydefaults.h>
#include <unistd.h>

#include "guest/streams/streams.h"

#define CHUNK_SIZE (64 * 1024)

typedef struct Relay {
    int stream;
    int fd;
    StreamKind kind;
} Relay;

static Relay relays[STREAM_COUNT];
static atomic_int open_outputs;

static void *send_output(void *opaque)
{
    const Relay *relay = opaque;
    char data[CHUNK_SIZE];
    ssize_t length;

    do {
        length = TEMP_FAILURE_RETRY(read(relay->fd, data, sizeof(data)));
    } while (length > 0 && host_write_stream(relay->stream, data, length));
    close(relay->fd);
    open_outputs--;
    host_interrupt_poll();
    return NULL;
}

void relay_output(int stream, int fd)
{
    relays[stream] = (Relay) { stream, fd };
    open_outputs++;
    start_thread(send_output, &relays[stream]);
}

bool relay_has_open_output(void)
{
    return open_outputs;
}

static void *deliver_input(void *opaque)
{
    const Relay *relay = opaque;
    char data[CHUNK_SIZE];
    ssize_t length;

    while ((length = host_read_stream(STDIN_FILENO, data, sizeof(data))) > 0) {
        if (!write_all(relay->fd, data, length)) {
            host_refuse_stream(STDIN_FILENO);
            break;
        }
    }
    if (relay->kind == STREAM_TERMINAL) {
        /* Send EOF twice, as the first may only end an unfinished line. */
        write_all(relay->fd, (char[]) { CEOF, CEOF }, 2);
    }
    close(relay->fd);
    return NULL;
}

void relay_input(int fd, StreamKind kind)
{
    relays[STDIN_FILENO] = (Relay) { STDIN_FILENO, fd, kind };
    start_thread(deliver_input, &relays[STDIN_FILENO]);
}
