/*
 * Find the processes that are still running when the command has ended
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "guest/command/command.h"

#define PF_KTHREAD 0x00200000

/* Init adopts every orphan, so it need only check whether it has children. */
bool leftovers_exist(void)
{
    siginfo_t info;

    return !waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT);
}

/* Read a /proc/PID/stat. Returns false for init, kernel threads and zombies. */
static bool read_name(const char *path, char *name)
{
    FILE *file = fopen(path, "re");
    char line[256] = "", state = 'Z';
    unsigned flags = 0;
    const char *end;
    int pid = 1;

    if (file) {
        (void)!fread(line, 1, sizeof(line) - 1, file);
        fclose(file);
    }
    end = strrchr(line, ')') ?: "";
    sscanf(line, "%d (%15[^)]", &pid, name);
    sscanf(end, ") %c %*d %*d %*d %*d %*d %u", &state, &flags);
    return pid != 1 && state != 'Z' && !(flags & PF_KTHREAD);
}

void leftovers_report(void)
{
    char names[256] = "";
    glob_t processes;

    if (glob("/proc/[0-9]*/stat", 0, NULL, &processes)) {
        return;
    }
    for (char **path = processes.gl_pathv; *path; path++) {
        size_t length = strlen(names);
        char name[16] = "";

        if (read_name(*path, name)) {
            snprintf(names + length, sizeof(names) - length, "%s%s",
                     length ? ", " : "", name);
        }
    }
    globfree(&processes);
    if (*names) {
        hint("killed what was still running %d seconds after the command "
             "ended: %s", LEFTOVER_SECONDS, names);
    }
}
