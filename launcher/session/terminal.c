/*
 * The user's terminal
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "session/terminal.h"

static struct termios saved_mode;
static bool is_raw;

/*
 * A terminal can block even after poll() found it ready: a pager may take the
 * keys first, or Ctrl-S may stop output. Opening it again gives a descriptor
 * that can be non-blocking without affecting other processes. That doesn't work
 * for a pty's master side, which TIOCGPTN detects.
 */
int terminal_duplicate(int fd)
{
    const char *name = ttyname(fd);
    int number, reopened = -1;

    if (name && ioctl(fd, TIOCGPTN, &number)) {
        reopened = open(name, O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    }
    return reopened >= 0 ? reopened : dup(fd);
}

uint32_t terminal_size(void)
{
    struct winsize size;

    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (!ioctl(fd, TIOCGWINSZ, &size)) {
            return (uint32_t)size.ws_row << 16 | size.ws_col;
        }
    }
    return 0;
}

bool terminal_is_in_background(void)
{
    pid_t foreground = tcgetpgrp(STDIN_FILENO);

    return foreground > 0 && foreground != getpgrp();
}

void terminal_take(void)
{
    struct termios mode;

    if (is_raw || !isatty(STDOUT_FILENO) || terminal_is_in_background() ||
        tcgetattr(STDIN_FILENO, &saved_mode)) {
        return;
    }
    mode = saved_mode;
    cfmakeraw(&mode);
    is_raw = !tcsetattr(STDIN_FILENO, TCSANOW, &mode);
}

void terminal_restore(void)
{
    if (is_raw) {
        tcsetattr(STDIN_FILENO, TCSANOW, &saved_mode);
        is_raw = false;
    }
}

bool terminal_is_raw(void)
{
    return is_raw;
}
