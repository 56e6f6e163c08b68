/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * For POWER: imc-lock-race CORE_TYPE THREAD_TYPE CONFIG ROUNDS
 * A child on CPU 1 keeps opening a core event, while its parent adds and
 * deletes a thread event on it, which interrupts it.
 */

#define _GNU_SOURCE
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "affinity.h"
#include "events.h"

int main(int argc, char **argv)
{
    struct perf_event_attr attr = { .config = atol(argv[3]) };
    pid_t child = fork();

    move_to(!child);
    attr.type = atol(argv[child ? 2 : 1]);
    while (!child) {
        close(try_event(attr, -1, 1, -1));
    }
    for (long rounds = atol(argv[4]); rounds--;) {
        close(try_event(attr, child, -1, -1));
    }
    kill(child, SIGKILL);
    return wait(NULL) != child;
}
