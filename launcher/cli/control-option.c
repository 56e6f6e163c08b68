/*
 * Open the descriptors or FIFOs that --control names
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/control-option.h"
#include "cli/die.h"
#include "util/place.h"
#include "protocol/channel.h"

static int take_descriptor(const char *text, int wrong_mode)
{
    guint64 number;
    int flags, fd;

    if (!g_ascii_string_to_unsigned(text, 10, 0, INT_MAX, &number, NULL)) {
        die("--control: '%s' is not the number of a descriptor", text);
    }
    flags = fcntl(number, F_GETFL);
    if (flags < 0 || fcntl(number, F_GETFD) & FD_CLOEXEC ||
        (flags & O_ACCMODE) == wrong_mode) {
        die("--control: descriptor %s is not open for %s", text,
            wrong_mode == O_WRONLY ? "reading" : "writing");
    }
    fd = fcntl(number, F_DUPFD_CLOEXEC, STANDARD_STREAMS);
    if (number == STDIN_FILENO && wrong_mode == O_WRONLY) {
        /* Detach stdin, or the command would read some of perf's commands. */
        int null = open("/dev/null", O_RDWR | O_CLOEXEC);

        dup2(null, STDIN_FILENO);
        close(null);
    }
    return fd;
}

/*
 * Like perf, open for both reading and writing, so that the other side can open
 * and close the FIFO at any time without causing an EOF.
 */
static int open_fifo(const char *path)
{
    GError *error = NULL;
    struct stat status;
    int fd;

    if (!place_check(path, &error)) {
        die("--control: %s", error->message);
    }
    fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status)) {
        die("--control: cannot open %s: %s", path, g_strerror(errno));
    }
    if (!S_ISFIFO(status.st_mode)) {
        die("--control: %s is not a FIFO; mkfifo makes one", path);
    }
    return fd;
}

void control_open(SessionConfig *config, const char *specification)
{
    bool is_fifo = g_str_has_prefix(specification, "fifo:");
    g_auto(GStrv) ends = NULL;

    if (is_fifo || g_str_has_prefix(specification, "fd:")) {
        ends = g_strsplit(strchr(specification, ':') + 1, ",", 2);
    }
    if (!ends || !ends[0] || !*ends[0]) {
        die("--control takes fd:CTL[,ACK] or fifo:CTL[,ACK], not '%s'",
            specification);
    }
    if (ends[1] && *ends[1]) {
        config->ack_fd = is_fifo ? open_fifo(ends[1])
                                 : take_descriptor(ends[1], O_RDONLY);
    }
    config->control_fd = is_fifo ? open_fifo(ends[0])
                                     : take_descriptor(ends[0], O_WRONLY);
}
