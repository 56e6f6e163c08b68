/*
 * The QEMU process
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/error.h"
#include "util/report.h"
#include "vm/qemu.h"

#define QUIT_GRACE_US (10 * G_USEC_PER_SEC)
#define QUIT_POLL_US 2000

static void prepare_child(void *parent)
{
    sigset_t none;

    /* Leave the terminal's session: its signals are meant for the command. */
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != GPOINTER_TO_INT(parent)) {
        _exit(EXIT_FAILURE);
    }
    /* Standard output is reserved for the command. */
    dup2(STDERR_FILENO, STDOUT_FILENO);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

bool qemu_start(Emulator *qemu, char **command, int debugger, GError **error)
{
    int theirs[SOCKET_COUNT + 1] = { [SOCKET_COUNT] = debugger };
    int numbers[SOCKET_COUNT + 1] = { [SOCKET_COUNT] = DEBUGGER_FD };
    int count = SOCKET_COUNT + (debugger >= 0);
    g_autoptr(GError) cause = NULL;

    for (int i = 0; i < SOCKET_COUNT; i++) {
        int ends[2];

        if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0,
                       ends)) {
            return error_set(error, "cannot create a socket: %s",
                             g_strerror(errno));
        }
        qemu->sockets[i] = ends[0];
        theirs[i] = ends[1];
        numbers[i] = FIRST_SOCKET_FD + i;
    }
    g_spawn_async_with_pipes_and_fds(
        NULL, (const char **)command, NULL,
        G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH |
        G_SPAWN_STDIN_FROM_DEV_NULL,
        prepare_child, GINT_TO_POINTER(getpid()), -1, -1, -1,
        theirs, numbers, count, &qemu->pid, NULL, NULL, NULL, &cause);
    for (int i = 0; i < count; i++) {
        close(theirs[i]);
    }
    if (cause) {
        g_set_error(error, PERFVM_ERROR, STATUS_QEMU_FAILED,
                    "cannot start QEMU: %s", cause->message);
    }
    return !cause;
}

bool qemu_has_ended(Emulator *qemu)
{
    if (qemu->pid && waitpid(qemu->pid, &qemu->wait_status, WNOHANG)) {
        qemu->pid = 0;
    }
    return !qemu->pid;
}

void qemu_stop(Emulator *qemu, Monitor *monitor)
{
    int64_t deadline = g_get_monotonic_time() + QUIT_GRACE_US;

    /* SIGTERM would do as well, but QEMU announces it on standard error. */
    monitor_execute(monitor, "quit", NULL, NULL, NULL);
    while (!qemu_has_ended(qemu)) {
        if (g_get_monotonic_time() > deadline) {
            kill(qemu->pid, SIGKILL);
        }
        g_usleep(QUIT_POLL_US);
    }
}
