/*
 * Start the user's command, with its streams and its terminal
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "guest/command/command.h"
#include "guest/measuring/measuring.h"
#include "guest/streams/streams.h"

static StreamKind stream_kind(const Command *command, int stream)
{
    return command->stream_kinds >> 8 * stream & 0xff;
}

static bool on_pty(const Command *command, int stream)
{
    return stream_kind(command, stream) == STREAM_TERMINAL;
}

/* Keeps the master side in @command, and returns the slave side. */
static int open_pty(Command *command)
{
    struct termios mode;
    int slave;

    if (openpty(&command->pty, &slave, NULL, NULL, NULL)) {
        fail("cannot open a terminal: %s", strerror(errno));
    }
    fcntl(command->pty, F_SETFD, FD_CLOEXEC);
    fcntl(slave, F_SETFD, FD_CLOEXEC);
    tcgetattr(slave, &mode);
    mode.c_iflag |= IUTF8;
    if (!on_pty(command, STDIN_FILENO) || !on_pty(command, STDOUT_FILENO)) {
        /* The host's terminal isn't raw, so it echoes and translates. */
        mode.c_lflag &= ~(ECHO | ISIG);
        mode.c_oflag &= ~OPOST;
    }
    tcsetattr(slave, TCSANOW, &mode);
    return slave;
}

static int duplicate(int fd)
{
    return fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

/* As pipe() does: ends[1] writes to ends[0]. */
static void open_pair(StreamKind kind, int *ends)
{
    if (kind == STREAM_SOCKET &&
        !socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) {
        shutdown(ends[0], SHUT_WR);
    } else {
        open_pipe(ends);
    }
}

/* Open the three standard streams, and put the command's ends in @fds. */
static void open_streams(Command *command, int *fds)
{
    int slave = -1;

    for (int i = 0; i < STANDARD_STREAMS; i++) {
        StreamKind kind = stream_kind(command, i);
        bool is_output = i != STDIN_FILENO;
        int ends[2], ours = -1;

        switch (kind) {
        case STREAM_NULL:
            fds[i] = open("/dev/null", O_RDWR | O_CLOEXEC);
            break;
        case STREAM_AS_OUTPUT:
            fds[i] = duplicate(fds[STDOUT_FILENO]);
            break;
        case STREAM_TERMINAL:
            if (slave < 0) {
                slave = open_pty(command);
            }
            fds[i] = duplicate(slave);
            /* If both outputs are the pty, relay it once, as stdout. */
            if (i != STDERR_FILENO || !on_pty(command, STDOUT_FILENO)) {
                ours = duplicate(command->pty);
            }
            break;
        case STREAM_FILE:
            fds[i] = host_file_open(i);
            break;
        default:
            open_pair(kind, ends);
            fds[i] = ends[is_output];
            ours = ends[!is_output];
        }
        if (ours >= 0 && is_output) {
            relay_output(i, ours);
        } else if (ours >= 0) {
            relay_input(ours, kind);
        }
    }
    close(slave);
}

static void become_user(const Command *command)
{
    if (!command->uid && !command->gid) {
        return;
    }
    /* The user must own its pipes and terminal to reopen /dev/stdout. */
    for (int i = 0; i < STANDARD_STREAMS; i++) {
        struct stat status;

        if (!fstat(i, &status) && (S_ISFIFO(status.st_mode) || isatty(i))) {
            (void)!fchown(i, command->uid, command->gid);
        }
    }
    if (setgroups(0, NULL) || setgid(command->gid) || setuid(command->uid)) {
        dprintf(STDERR_FILENO, "perfvm: --user: %s\n", strerror(errno));
        _exit(126);
    }
}

static const char *explain_exec_error(const char *program, int error)
{
    if (error != ENOENT) {
        return strerror(error);
    }
    if (strchr(program, '/')) {
        return "command not found; --share DIR shows the guest a directory";
    }
    return "command not found; --root host has the host's commands, and "
           "--package NAME adds Debian's";
}

static void __attribute__((noreturn))
exec_as_user(const Command *command, char **arguments)
{
    sigset_t none;
    int status;

    become_user(command);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    environ = command->variables.items;
    execvp(arguments[0], arguments);
    status = errno == ENOENT ? 127 : 126;
    dprintf(STDERR_FILENO, "perfvm: %s: %s\n", arguments[0],
            explain_exec_error(arguments[0], errno));
    _exit(status);
}

/* Exits if it fails. Standard input is left for the command. */
static void run_setup(const Command *command)
{
    pid_t pid = fork();
    int status;

    if (!pid) {
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        exec_as_user(command, command->setup.items);
    }
    if (pid < 0 || waitpid(pid, &status, 0) < 0) {
        dprintf(STDERR_FILENO, "perfvm: cannot run the setup: %s\n",
                strerror(errno));
    } else if (WIFSIGNALED(status)) {
        dprintf(STDERR_FILENO, "perfvm: the setup was killed: %s\n",
                strsignal(WTERMSIG(status)));
    } else if (status) {
        dprintf(STDERR_FILENO, "perfvm: the setup failed with status %d\n",
                WEXITSTATUS(status));
    } else {
        return;
    }
    _exit(STATUS_CANNOT_MEASURE);
}

/* Runs in the child, which closes @started once it has its own session. */
static void __attribute__((noreturn))
exec_command(Command *command, const int *fds, int started)
{
    int status;

    setsid();
    close(started);
    for (int i = 0; i < STANDARD_STREAMS; i++) {
        dup2(fds[i], i);
    }
    if (on_pty(command, STDIN_FILENO)) {
        ioctl(STDIN_FILENO, TIOCSCTTY, 0);
    }
    if (command->setup.count) {
        run_setup(command);
    }
    status = program_check(command);
    if (status) {
        _exit(status);
    }
    if (command->is_measured) {
        /* The supervisor never execs, so O_CLOEXEC won't close init's files. */
        closefrom(STANDARD_STREAMS);
        measure_start(stream_kind(command, STDIN_FILENO) == STREAM_SPOOLED,
                      command->measure_flags);
    }
    exec_as_user(command, command->arguments.items);
}

void command_start(Command *command)
{
    int fds[STANDARD_STREAMS], started[2];
    char nothing;

    open_streams(command, fds);
    command_resize(command, command->window_size);
    open_pipe(started);
    command->pid = fork();
    if (command->pid < 0) {
        fail("cannot start the command: %s", strerror(errno));
    }
    if (!command->pid) {
        exec_command(command, fds, started[1]);
    }
    for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
        close(fds[i]);
    }
    /* Wait for the child's setsid(), as signals go to its process group. */
    close(started[1]);
    (void)!read(started[0], &nothing, 1);
    close(started[0]);
}

void command_resize(Command *command, uint32_t size)
{
    struct winsize window = { .ws_row = size >> 16, .ws_col = size & 0xffff };

    command->window_size = size;
    ioctl(command->pty, TIOCSWINSZ, &window);
}
