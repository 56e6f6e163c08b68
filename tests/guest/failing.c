/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Deadlock, crash or wait in the way that the argument names. The tests find
 * the lines that matter by their comments.
 */

#define _GNU_SOURCE
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Init looks for a deadlock several times within each wait of this length. */
#define SECONDS 5

/* As a macro, the whole loop is on one line. */
#define SPIN() do { laps++; } while (1)

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t second = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t both;
/* These are volatile, so that each access really happens. */
static volatile int target, *volatile pointer = &target;
static volatile long laps; /* volatile likewise */

static void run_beside(void *(*other)(void *), void (*own)(void))
{
    pthread_t thread;

    pthread_barrier_init(&both, NULL, 2);
    pthread_create(&thread, NULL, other, NULL);
    own();
    pthread_join(thread, NULL);
}

static void *lock_backwards(void *unused)
{
    pthread_mutex_lock(&second);
    pthread_barrier_wait(&both);
    pthread_mutex_lock(&first); /* backwards */
    return NULL;
}

static void lock_forwards(void)
{
    pthread_mutex_lock(&first);
    pthread_barrier_wait(&both);
    pthread_mutex_lock(&second); /* forwards */
}

static void miss_signal(void)
{
    pthread_cond_signal(&condition);
    pthread_mutex_lock(&first);
    pthread_cond_wait(&condition, &first); /* condition */
}

static void read_on_both_sides(void)
{
    int ends[2];
    char byte;

    if (!pipe(ends) && fork()) {
        exit(read(ends[0], &byte, 1)); /* parent */
    }
    exit(read(ends[0], &byte, 1)); /* child */
}

static void poll_own_socket(void)
{
    int ends[2];

    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    poll(&(struct pollfd) { ends[0], POLLIN }, 1, -1); /* poll */
}

static void *store_to_null(void *unused)
{
    laps++;
    *(volatile int *)unused = 1; /* volatile store */
    laps++;
    return NULL;
}

static void *give_up(void *unused)
{
    abort(); /* abort */
}

static void spin(void)
{
    write(STDOUT_FILENO, "spinning\n", 9);
    SPIN(); /* spin */
}

static void nothing(void)
{
}

static void *use_pointer(void *unused)
{
    for (laps = 0; laps < 300000; laps++) {
        *pointer = 1; /* race */
    }
    return NULL;
}

static void clear_pointer_briefly(void)
{
    for (int i = 0; i < 300000; i++) {
        pointer = NULL;
        pointer = &target;
    }
}

static void *wait_for_ever(void *unused)
{
    pause(); /* pause */
    return NULL;
}

static void exit_with_3(void)
{
    usleep(1000);
    exit(3);
}

static void ignore(int number)
{
}

/* Each of these waits ends by itself. */
static void wait_in_turn(void)
{
    struct itimerspec later = { .it_value.tv_sec = SECONDS };
    struct timeval timeout = { SECONDS };
    struct timespec deadline;
    uint64_t expiries;
    int ends[2], fd;
    timer_t timer;

    sigaction(SIGALRM, &(struct sigaction) { .sa_handler = ignore }, NULL);
    alarm(SECONDS);
    pause();
    /* Checks get rarer, so each wait is as long as all before it. */
    timer_create(CLOCK_MONOTONIC, NULL, &timer);
    timer_settime(timer, 0, &later, NULL);
    pause();
    later.it_value.tv_sec = 2 * SECONDS;
    fd = timerfd_create(CLOCK_REALTIME, 0);
    timerfd_settime(fd, 0, &later, NULL);
    read(fd, &expiries, sizeof(expiries));
    timeout.tv_sec = 4 * SECONDS;
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
    read(ends[0], &expiries, 1);
    close(ends[0]);
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += 8 * SECONDS;
    pthread_mutex_lock(&first);
    pthread_cond_timedwait(&condition, &first, &deadline);
    poll(NULL, 0, 16 * SECONDS * 1000);
    epoll_wait(epoll_create1(0), &(struct epoll_event) { 0 }, 1,
               32 * SECONDS * 1000);
    if (!fork()) {
        sleep(64 * SECONDS);
        _exit(0);
    }
    wait(NULL);
}

static void announce_wait(void)
{
    puts("waiting");
    fflush(stdout);
}

int main(int argc, char **argv)
{
    const char *how = argv[1];
    char byte;

    if (!strcmp(how, "mutexes")) {
        run_beside(lock_backwards, lock_forwards); /* main */
    } else if (!strcmp(how, "condition")) {
        miss_signal();
    } else if (!strcmp(how, "pipe")) {
        read_on_both_sides();
    } else if (!strcmp(how, "socket")) {
        poll_own_socket();
    } else if (!strcmp(how, "fault")) {
        run_beside(store_to_null, nothing);
    } else if (!strcmp(how, "abort")) {
        run_beside(give_up, nothing);
    } else if (!strcmp(how, "spin")) {
        run_beside(wait_for_ever, spin);
    } else if (!strcmp(how, "race")) {
        run_beside(use_pointer, clear_pointer_briefly);
    } else if (!strcmp(how, "exit")) {
        run_beside(wait_for_ever, exit_with_3);
    } else if (!strcmp(how, "timers")) {
        wait_in_turn();
    } else if (!strcmp(how, "read-input")) {
        announce_wait();
        return read(STDIN_FILENO, &byte, 1) != 1;
    } else if (!strcmp(how, "poll-input")) {
        announce_wait();
        return poll(&(struct pollfd) { STDIN_FILENO, POLLIN }, 1, -1) != 1;
    } else if (!strcmp(how, "lock")) {
        announce_wait();
        return flock(open("lock", O_RDONLY), LOCK_EX);
    }
    return 0;
}
