/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * For each line "TYPE CONFIG LEADER", print that event's user-mode count over
 * one lap of ./one-lap, or "refused". LEADER is the config of another event for
 * its group, or 0. One perf for each event would be slow.
 */

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include "events.h"

static void await_stop(pid_t pid)
{
    int status;

    if (waitpid(pid, &status, WUNTRACED) < 0 || !WIFSTOPPED(status)) {
        errx(1, "the laps have ended");
    }
}

static void print_count(pid_t pid, int type, long config, long leader_config)
{
    struct perf_event_attr attr = {
        .type = type, .config = leader_config,
        .exclude_kernel = 1, .exclude_hv = 1,
    };
    int leader = leader_config ? try_event(attr, pid, -1, -1) : -1;
    int fd;

    attr.config = config;
    fd = try_event(attr, pid, -1, leader);
    if (fd < 0) {
        puts("refused");
    } else {
        kill(pid, SIGCONT);
        await_stop(pid);
        printf("%ld\n", read_count(fd));
        close(fd);
    }
    close(leader);
}

int main(void)
{
    long config, leader_config;
    int type;
    pid_t pid = fork();

    if (!pid) {
        setpgid(0, 0);
        execl("./one-lap", "one-lap", NULL);
        err(1, "one-lap");
    }
    await_stop(pid);
    while (scanf("%d %ld %ld", &type, &config, &leader_config) == 3) {
        print_count(pid, type, config, leader_config);
    }
    return kill(pid, SIGKILL);
}
