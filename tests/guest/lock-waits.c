/*
 * Wait for locks on the file "lock", and print each outcome
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static int fd;

static int lock_byte(int command, int type, int byte)
{
    struct flock range = { .l_type = type, .l_start = byte, .l_len = 1 };

    return fcntl(fd, command, &range) ? errno : 0;
}

static pid_t holder_of(int byte)
{
    struct flock range = { .l_type = F_WRLCK, .l_start = byte, .l_len = 1 };

    fcntl(fd, F_GETLK, &range);
    return range.l_type == F_UNLCK ? 0 : range.l_pid;
}

/* It holds byte 1, and exits with the outcome of its wait for byte 0. */
static pid_t start_rival(void)
{
    pid_t pid = fork();

    if (!pid) {
        lock_byte(F_SETLK, F_WRLCK, 1);
        _exit(lock_byte(F_SETLKW, F_WRLCK, 0));
    }
    while (holder_of(1) != pid) {
        usleep(1000);
    }
    return pid;
}

static int status_of(pid_t pid)
{
    int status;

    waitpid(pid, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

static void ignore(int number)
{
}

/* The host takes the lock before it sends a line. */
static void wait_for_host(void)
{
    pid_t waiter;

    fflush(stdout);
    getchar();
    flock(fd, LOCK_EX | LOCK_NB);
    printf("tried: %s\n", strerror(errno));
    fflush(stdout);
    waiter = fork();
    if (!waiter) {
        _exit(flock(fd, LOCK_EX));
    }
    usleep(200000);
    puts("running");
    fflush(stdout);
    puts(status_of(waiter) ? "failed" : "granted");
}

int main(void)
{
    const struct itimerval often = { { 0, 100000 }, { 0, 100000 } };
    pid_t rival;
    int ours;

    fd = open("lock", O_RDWR | O_CREAT, 0600);
    lock_byte(F_SETLK, F_WRLCK, 0);
    rival = start_rival();
    usleep(100000);
    kill(rival, SIGKILL);
    printf("killed: %d\n", status_of(rival));

    /* Whichever of the two comes second is refused. */
    rival = start_rival();
    ours = lock_byte(F_SETLKW, F_WRLCK, 1);
    close(open("lock", O_RDONLY));
    printf("deadlock: %s\n", strerror(ours + status_of(rival)));

    flock(fd, LOCK_EX);
    sigaction(SIGALRM, &(struct sigaction) { .sa_handler = ignore }, NULL);
    setitimer(ITIMER_REAL, &often, NULL);
    flock(open("lock", O_RDONLY), LOCK_SH);
    printf("alarm: %s\n", strerror(errno));
    setitimer(ITIMER_REAL, &(struct itimerval) { 0 }, NULL);
    flock(fd, LOCK_UN);

    wait_for_host();
    return 0;
}
