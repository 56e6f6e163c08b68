/*
 * Programs that read the clock, of which some let it decide how much they do
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

#include "../../protocol/perfvm.h"

#define MILLISECONDS 10

static volatile int must_stop, sink; /* volatile, so that the loops stay */

static long milliseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void work(void)
{
    for (int i = 0; i < 1000; i++) {
        sink += i;
    }
}

static void work_by_the_clock(void)
{
    for (long end = milliseconds() + MILLISECONDS; milliseconds() < end;) {
        work();
    }
}

static void work_and_time(long rounds)
{
    for (long i = 0; i < rounds; i++) {
        sink = milliseconds();
        work();
    }
}

static void stop(int signal)
{
    must_stop = 1;
}

static void *stop_later(void *unused)
{
    nanosleep(&(struct timespec) { 0, MILLISECONDS * 1000000 }, NULL);
    stop(0);
    return NULL;
}

/* Each run does more than the one before, whatever the clock says. */
static void grow_a_log(void)
{
    FILE *log = fopen("log", "a");

    fputs("a line\n", log);
    work_and_time(100 * ftell(log));
    fclose(log);
}

int main(int argc, char **argv)
{
    const char *mode = argv[1];
    pthread_t thread;

    if (!mode) {
        printf("%ld\n", milliseconds());
        return 0;
    }
    puts(mode);
    if (!strcmp(mode, "clock") ||
        (!strcmp(mode, "asked") && getchar() == 'y')) {
        work_by_the_clock();
    } else if (!strcmp(mode, "dumps")) {
        work_by_the_clock();
        PERFVM_DUMP("by the clock");
        work_and_time(1000);
        PERFVM_DUMP("by count");
    } else if (!strcmp(mode, "log")) {
        grow_a_log();
    } else if (!strcmp(mode, "count")) {
        work_and_time(1000);
    } else if (!strcmp(mode, "alarm") || !strcmp(mode, "thread")) {
        if (*mode == 'a') {
            sigaction(SIGALRM, &(struct sigaction) { .sa_handler = stop },
                      NULL);
            setitimer(ITIMER_REAL, &(struct itimerval) {
                .it_value.tv_usec = MILLISECONDS * 1000
            }, NULL);
        } else {
            pthread_create(&thread, NULL, stop_later, NULL);
        }
        while (!must_stop) {
            work();
        }
    }
    return 0;
}
