/*
 * A server and its client take turns over pipes. The server has a helper.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define TURNS 100
#define REQUESTS 10
#define REPLIES 11

static char data[65536];

static __attribute__((noinline)) void *help(void *unused)
{
    prctl(PR_SET_NAME, "helper");
    for (int i = 0; i < 1000000; i++) {
        __asm__ volatile("nop");
    }
    return NULL;
}

static __attribute__((noinline)) void serve(void)
{
    pthread_t helper;

    pthread_create(&helper, NULL, help, NULL);
    for (int i = 0; i < TURNS; i++) {
        /* The kernel copies the request only after it has woken us. */
        (void)!read(REQUESTS, data, sizeof(data));
        (void)!write(REPLIES, data, 1);
    }
    pthread_join(helper, NULL);
}

static __attribute__((noinline)) void ask(int requests, int replies)
{
    for (int i = 0; i < TURNS; i++) {
        (void)!write(requests, data, sizeof(data));
        (void)!read(replies, data, 1);
    }
}

/* The argument is the server's path. */
int main(int argc, char **argv)
{
    int requests[2], replies[2];

    if (argc < 2) {
        serve();
        return 0;
    }
    if (pipe(requests) || pipe(replies)) {
        return 1;
    }
    if (!fork()) {
        dup2(requests[0], REQUESTS);
        dup2(replies[1], REPLIES);
        execl(argv[1], argv[1], NULL);
        _exit(1);
    }
    ask(requests[1], replies[0]);
    wait(NULL);
    return 0;
}
