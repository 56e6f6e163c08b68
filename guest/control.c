/*
 * The FIFOs for perf's --control
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "guest/init.h"

/* Held open, so that any number of perfs can come and go. */
static int commands, acks = -1;

static int open_fifo(const char *path, int mode)
{
    int fd = (mkfifo(path, 0) && errno != EEXIST) || chmod(path, 0666) ? -1 :
             open(path, mode | O_CLOEXEC);

    if (fd < 0) {
        fail("cannot create %s: %s", path, strerror(errno));
    }
    return fd;
}

/* The FIFO has one buffer, so it is writable only while it is empty. */
static void have_perf_read(const char *text, size_t length)
{
    write_all(commands, text, length);
    TEMP_FAILURE_RETRY(poll(&(struct pollfd) { commands, POLLOUT }, 1, -1));
}

/*
 * Whether a line gets an acknowledgement depends on which perf reads it, and on
 * how long that lives. But perf reads on only once it has given any that it is
 * going to, and it ignores an empty line.
 */
static void pass_line(const char *line, size_t length)
{
    have_perf_read(line, length);
    have_perf_read("\n", 1);
    write_all(acks, &(uint8_t) { LINE_DONE_MARK }, 1);
}

/* perf takes a pause for the end of a command, so those go in whole lines. */
static void *pass_lines(void *unused)
{
    char text[PIPE_BUF], *end;
    size_t length = 0, more;

    while ((more = link_read(STREAM_CONTROL, text + length,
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
    /* The other thread may still use the number. */
    if (acks >= 0) {
        dup3(open("/dev/null", O_WRONLY | O_CLOEXEC), acks, O_CLOEXEC);
    }
}
