/*
 * Connect the FIFOs of perf's --control to the host
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "guest/streams/streams.h"

/* Init holds both FIFOs open, so that any number of perfs can come and go. */
static int commands, acks = -1;

static int open_fifo(const char *path, int mode)
{
    int fd;

    if (mkfifo(path, 0) && errno != EEXIST) {
        fail("cannot create %s: %s", path, strerror(errno));
    }
    chmod(path, 0666);
    fd = open(path, mode | O_CLOEXEC);
    if (fd < 0) {
        fail("cannot open %s: %s", path, strerror(errno));
    }
    return fd;
}

/*
 * The FIFO holds a single buffer, so it becomes writable again only when perf
 * has read everything.
 */
static void write_and_await_reader(const char *text, size_t length)
{
    write_all(commands, text, length);
    TEMP_FAILURE_RETRY(poll(&(struct pollfd) { commands, POLLOUT }, 1, -1));
}

/*
 * Pass a line to perf, and tell the host when perf has dealt with it. We can't
 * wait for an acknowledgement: whether one comes depends on which perf reads
 * the line, and on how long that perf lives. But perf reads the next line only
 * after any acknowledgement, and it ignores an empty line, so send one of
 * those.
 */
static void pass_line(const char *line, size_t length)
{
    write_and_await_reader(line, length);
    write_and_await_reader("\n", 1);
    write_all(acks, &(uint8_t) { LINE_DONE_MARK }, 1);
}

/* Pass only whole lines, since perf takes a pause for the end of a command. */
static void *pass_lines(void *unused)
{
    char text[PIPE_BUF], *end;
    size_t length = 0, more;

    while ((more = host_read_stream(STREAM_CONTROL, text + length,
                                    sizeof(text) - length))) {
        length += more;
        while ((end = memchr(text, '\n', length))) {
            pass_line(text, end + 1 - text);
            length -= end + 1 - text;
            memmove(text, end + 1, length);
        }
    }
    return NULL;
}

void control_open(void)
{
    commands = open_fifo(CONTROL_PATH, O_RDWR);
    fcntl(commands, F_SETPIPE_SZ, 1);
    acks = open_fifo(ACK_PATH, O_RDWR);
    relay_output(STREAM_ACK, open_fifo(ACK_PATH, O_RDONLY));
    start_thread(pass_lines, NULL);
}

void control_acknowledge(void)
{
    int fd = open(ACK_PATH, O_WRONLY | O_NONBLOCK | O_CLOEXEC);

    (void)!write(fd, "ack\n", sizeof("ack\n"));
    close(fd);
}

void control_close(void)
{
    /* Replace the descriptor, since pass_lines() may still write to it. */
    if (acks >= 0) {
        dup3(open("/dev/null", O_WRONLY | O_CLOEXEC), acks, O_CLOEXEC);
    }
}
