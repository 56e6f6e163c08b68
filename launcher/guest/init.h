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
    char *directory;
    uid_t uid;
    gid_t gid;
    bool is_measured;
    uint32_t stream_kinds;  /* as in FRAME_START */
    int pty;                /* its master side, or -1 */
    pid_t pid;              /* 0 before it starts */
} Command;

/* init.c */

/* Tell the host why the guest can't go on. */
__attribute__((noreturn, format(printf, 1, 2)))
void fail(const char *format, ...);

/* Blocks SIGCHLD, and returns a signalfd for it. */
int open_child_signals(void);

/* Takes over @text. */
void string_list_append(StringList *list, char *text);

/* system.c */
void system_start(void);
int system_open_port(void);
void system_mount_root(void);
void system_modprobe(const char *module);
void system_add_entropy(const void *bytes, size_t length);
void system_require_driver(const char *directory, const char *option);
void system_await(const char *device);
/* An error is ignored. */
void system_write(const char *path, const char *text);

/* root.c. The first two take the frames' values and payloads. */
void root_enter(const char *device);
void root_mount_share(uint32_t value, const char *path);
void root_bind(const char *source, const char *target);
/* In a root of the user's, this program is perf on the path. */
__attribute__((noreturn)) void root_run_perf(int argc, char **argv);

/* network.c */
void network_start_loopback(void);
void network_start(void);

/* perf.c */
void perf_lift_limits(void);
void perf_write_config(void);
void perf_hold_event(void);
void perf_open_control(Channel *channel);

/* program.c. The first complains and returns a status, or returns 0. */
int program_check(const Command *command);
const char *program_explain_failure(const Command *command);

/* measure.c. The first returns in a child, which is counted from its exec. */
void measure_start(bool spools_input);
__attribute__((noreturn)) void measure_fail(const char *action);

/* steady.c. The first returns the listener. */
int steady_pin(bool spools_input);
void steady_answer(int listener);
/* For each task that waitpid() reports as stopped. */
void steady_release(pid_t pid, int wait_status);

/* command.c */
void command_open_streams(Command *command, Channel *channel, int *fds);
void command_start(Command *command, const int *fds);
/* As a shell would report it. */
int command_status(int wait_status);
void command_resize(const Command *command, uint32_t size);
void command_end_input(const Command *command, Stream *input);

#endif
