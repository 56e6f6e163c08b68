/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Make calls that a filter would change, and print what the kernel says. */

#include <errno.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

static void ignore(int signal)
{
}

int main(void)
{
    struct perf_event_attr attr = {
        .size = sizeof(attr), .freq = 1, .sample_freq = 1u << 31
    };
    struct timeval often = { .tv_usec = 100 };
    int invalid = 0, filled = 0, absent = 0;
    char byte;

    sigaction(SIGALRM, &(struct sigaction) { .sa_handler = ignore }, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval) { often, often }, NULL);
    for (int i = 0; i < 1000; i++) {
        invalid += syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) < 0 &&
                   errno == EINVAL;
        filled += syscall(SYS_getrandom, &byte, 1, 0) == 1;
        absent += execl("/absent", "absent", NULL) && errno == ENOENT;
    }
    printf("%d %d %d\n", invalid, filled, absent);
    return 0;
}
