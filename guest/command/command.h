/*
 * Run the user's command, and explain how it ended
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_GUEST_COMMAND_H
#define PERFVM_GUEST_COMMAND_H

#include "guest/util/util.h"

/* How long the processes that outlive the command get to finish. */
#define LEFTOVER_SECONDS 3

typedef struct Command {
    StringList arguments;
    StringList setup;       /* a command to run first, or empty */
    StringList variables;
    char *directory;
    uid_t uid;
    gid_t gid;
    bool is_measured;
    uint32_t measure_flags; /* the value of FRAME_MEASURE */
    uint32_t stream_kinds;  /* the value of FRAME_START */
    uint32_t window_size;   /* the value of FRAME_WINDOW_SIZE */
    int pty;                /* the master side of its terminal, or -1 */
    pid_t pid;              /* 0 before it starts */
    bool was_signalled;     /* whether the host has sent it a signal */
} Command;

void command_start(Command *command);
void command_resize(Command *command, uint32_t size);

/* Returns 0, or prints why the program can't run and returns an exit status. */
int program_check(const Command *command);
/* Returns a hint if the dynamic loader can't load the program, or NULL. */
const char *program_explain_failure(const Command *command);

/* Call before the command starts, so that only later messages are read. */
void exit_status_watch_kernel_log(void);
/* Send hints on why the command failed. Returns its status as a shell would. */
int exit_status_explain(const Command *command, int wait_status);

bool leftovers_exist(void);
/* Send a hint that names the processes which are about to be killed. */
void leftovers_report(void);

#endif
