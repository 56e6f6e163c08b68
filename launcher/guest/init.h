/*
 * The guest's first process
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_INIT_H
#define PERFVM_INIT_H

#include <sys/types.h>

#include "channel/channel.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* Ends with NULL, as exec wants it. */
typedef struct StringList {
    char **items;
    size_t count;
} StringList;

typedef struct Command {
    StringList arguments;
    StringList variables;
    uint32_t stream_kinds;  /* as in FRAME_START */
    int pty;                /* its master side, or -1 */
    pid_t pid;              /* 0 before it starts */
} Command;

/* init.c */

/* Tell the host why the guest can't go on. */
__attribute__((noreturn, format(printf, 1, 2)))
void fail(const char *format, ...);

/* system.c */
void system_start(void);
int system_open_port(void);
void system_mount_root(void);
void system_mount_share(const char *path);
void system_modprobe(const char *module);

/* perf.c */
void perf_lift_limits(void);
void perf_hold_event(void);

/* command.c */
void command_open_streams(Command *command, Channel *channel, int *fds);
void command_start(Command *command, const int *fds);
void command_resize(const Command *command, uint32_t size);
void command_end_input(const Command *command, Stream *input);

#endif
