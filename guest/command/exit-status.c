/*
 * Say why the command, or a child of it, died
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guest/command/command.h"

/* Set-up defines CPU_HINT, from data/arches.ini. */
#define MEMORY_HINT "--memory SIZE gives it more"

typedef struct Causes {
    char victim[32];    /* the process that the OOM killer chose */
    bool memory_was_refused;
    bool instruction_was_illegal;
} Causes;

static int kernel_log;

void exit_status_watch_kernel_log(void)
{
    kernel_log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    lseek(kernel_log, 0, SEEK_END);
}

static void read_kernel_log(Causes *causes)
{
    char line[8192];
    ssize_t length;

    /* EPIPE only says that some older lines have been overwritten. */
    while ((length = read(kernel_log, line, sizeof(line) - 1)) > 0 ||
           (length && errno == EPIPE)) {
        line[length > 0 ? length : 0] = '\0';
        sscanf(line, "%*[^;];Out of memory: Killed process %*d (%31[^)]",
               causes->victim);
        causes->memory_was_refused |= !!strstr(line, ";__vm_enough_memory: ");
        causes->instruction_was_illegal |=
            strstr(line, " trap invalid opcode ") ||
            strstr(line, ": illegal instruction (");
    }
}

static bool is_full(const char *path)
{
    struct statfs status;

    return !statfs(path, &status) && status.f_blocks && !status.f_bavail;
}

int exit_status_explain(const Command *command, int wait_status)
{
    int status = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status)
                                        : 128 + WTERMSIG(wait_status);
    Causes causes = { .instruction_was_illegal = status == 128 + SIGILL };
    /* The loader exits with 127 for a missing library, 1 for a version. */
    const char *loader_hint = status == 127 || status == 1 ?
                              program_explain_failure(command) : NULL;

    read_kernel_log(&causes);
    if (WIFSIGNALED(wait_status)) {
        host_send(FRAME_KILLED, WTERMSIG(wait_status), NULL, 0);
    }
    if (*causes.victim) {
        hint("the guest ran out of memory, and killed %s; " MEMORY_HINT,
             causes.victim);
    } else if (status && causes.memory_was_refused) {
        hint("a program asked for more memory than the guest has; "
             MEMORY_HINT);
    } else if (status && (is_full("/tmp") || is_full("/"))) {
        hint("the guest's own files, as in /tmp, have filled the memory that "
             "they may take; " MEMORY_HINT);
    }
    if (causes.instruction_was_illegal) {
        hint("a program ran an illegal instruction: %s", CPU_HINT);
    }
    if (loader_hint) {
        hint("%s", loader_hint);
    }
    return status;
}
