/*
 * Receive the launcher's signals through a descriptor
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "session/signals.h"
#include "util/error.h"

/* While these are blocked, the write that would raise one fails instead. */
static const int raised_by_writes[] = { SIGPIPE, SIGXFSZ };

/* Every signal that would end us is taken, so that we restore the terminal. */
int signals_open(GError **error)
{
    static const int taken[] = {
        SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU,
        SIGCHLD, SIGWINCH, SIGCONT,
    };
    sigset_t set;
    int fd;

    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(taken); i++) {
        struct sigaction action;

        /* Under nohup, SIGHUP is ignored and must stay so. */
        sigaction(taken[i], NULL, &action);
        if (taken[i] != SIGHUP || action.sa_handler != SIG_IGN) {
            sigaddset(&set, taken[i]);
        }
    }
    fd = signalfd(-1, &set, SFD_CLOEXEC);
    if (fd < 0) {
        error_set(error, "cannot receive signals: %s", g_strerror(errno));
        return -1;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(raised_by_writes); i++) {
        sigaddset(&set, raised_by_writes[i]);
    }
    sigprocmask(SIG_BLOCK, &set, NULL);
    return fd;
}

void signals_release(void)
{
    sigset_t none;

    /*
     * One of these may be pending from a write error that was already handled.
     * Ignoring a signal for a moment discards it.
     */
    for (size_t i = 0; i < G_N_ELEMENTS(raised_by_writes); i++) {
        signal(raised_by_writes[i], signal(raised_by_writes[i], SIG_IGN));
    }
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}
