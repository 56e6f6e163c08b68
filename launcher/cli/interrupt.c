/*
 * Ctrl-C, for commands that have nothing to undo
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <signal.h>
#include <unistd.h>

#include "cli/interrupt.h"
#include "util/report.h"

static void exit_now(int number)
{
    _exit(STATUS_SIGNAL_BASE + number);
}

void exit_on_interrupt(void)
{
    struct sigaction action;

    sigaction(SIGINT, NULL, &action);
    if (action.sa_handler != SIG_IGN) {
        action.sa_handler = exit_now;
        sigaction(SIGINT, &action, NULL);
    }
}
