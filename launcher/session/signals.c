/*
 * The signals that the launcher takes
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "session/signals.h"
#include "util/error.h"

/* Blocked, these become errors of the write that raises them. */
static const int raised_by_writes[] = { SIGPIPE, SIGXFSZ };

/* Take every signal that would end us, so that the terminal is restored. */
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

        /* What nohup ignores stays ignored. */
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

    /* One may be pending for an error long dealt with. Ignoring drops it. */
    for (size_t i = 0; i < G_N_ELEMENTS(raised_by_writes); i++) {
        signal(raised_by_writes[i], signal(raised_by_writes[i], SIG_IGN));
    }
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}
