/*
 * The processes that are still there when the command has ended
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "guest/init.h"

#define KERNEL_THREAD 0x00200000

/* Init is the parent of every orphan. */
bool leftovers_exist(void)
{
    siginfo_t info;

    return !waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT);
}

/* Returns false for init, a thread of the kernel's, or one that has ended. */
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
    return pid != 1 && state != 'Z' && !(flags & KERNEL_THREAD);
}

void leftovers_name(void)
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
