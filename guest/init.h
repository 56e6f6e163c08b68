/*
 * The guest's first process
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_INIT_H
#define PERFVM_INIT_H

#include <sys/types.h>

#include "protocol/channel.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

#define STATUS_CANNOT_MEASURE 125
#define HOST_NAME "perfvm"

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
    uint32_t measure_flags; /* as in FRAME_MEASURE */
    uint32_t stream_kinds;  /* as in FRAME_START */
    uint32_t window_size;   /* as in FRAME_WINDOW_SIZE */
    int pty;                /* its master side, or -1 */
    pid_t pid;              /* 0 before it starts */
    bool was_signalled;     /* by the host */
} Command;

/* link.c */
void link_open(int port);
void link_send(FrameType type, uint32_t value, const void *payload,
               size_t length);
/* These two may wait, so they aren't for the main thread. */
bool link_write(int stream, const void *data, size_t length);
size_t link_read(int stream, void *data, size_t size);
void link_refuse(int stream);
/* For the main thread. The first returns whether @other can be read. */
bool link_wait(int other, int milliseconds);
bool link_receive(Frame *frame);
/* The host ends the machine once it has read what is left to send. */
__attribute__((noreturn)) void link_finish(void);
/* Ends the main thread's wait. */
void link_wake(void);
/* Tell the user something at the end, or why the guest can't go on. */
__attribute__((format(printf, 1, 2))) void hint(const char *format, ...);
__attribute__((noreturn, format(printf, 1, 2)))
void fail(const char *format, ...);

/* util.c */
/* Blocks SIGCHLD, and returns a signalfd for it. */
int open_child_signals(void);
/* Returns the wait status of @command if it is among them, or -1. */
int reap_children(pid_t command, int signals);
void open_pipe(int *ends);
bool write_all(int fd, const void *data, size_t length);
bool copy_file(const char *source, const char *target);
void start_thread(void *(*run)(void *), void *argument);
int64_t milliseconds_now(void);
/* Takes over @text. */
void string_list_append(StringList *list, char *text);
/* For the processes of perfvm stat, which have no link. Tells of errno. */
__attribute__((noreturn)) void fail_to_measure(const char *action);

/* relay.c. These take over @fd. */
void relay_input(int fd, StreamKind kind);
void relay_output(int stream, int fd);
bool relay_has_open_output(void);

/* host-file.c */
void host_file_describe_input(const Frame *frame);
void host_file_take_input(const Frame *frame);
/* For standard input or output */
int host_file_open(int stream);
void host_file_report_offset(void);

/* control.c */
void control_open(void);
/* From any process, for one that stands in for perf. */
void control_acknowledge(void);
void control_close(void);

/* clock.c. The last returns the milliseconds until it is due again, or -1. */
void clock_start(bool run_repeats);
void clock_take_answer(const Frame *frame);
int clock_ask_if_due(void);

/* companions.c */
void companions_save(void);
bool companions_restore(const char *recording);

/* reader.c. Standard input has the recording's mappings, if it has stacks. */
__attribute__((noreturn)) void reader_prepare(const char *recording);

/* leftovers.c. They get this long to finish. */
#define LEFTOVER_SECONDS 3
bool leftovers_exist(void);
void leftovers_name(void);

/* causes.c. The second returns the status, as a shell would report it. */
void causes_watch(void);
int causes_report(const Command *command, int wait_status);

/* system.c */
void system_start(void);
int system_open_port(void);
void system_mount_root(void);
void system_modprobe(const char *module);
/* For perfvm stat, before the snapshot */
void system_calm_entropy(void);
void system_add_entropy(const void *bytes, size_t length);
void system_require_driver(const char *directory, const char *option);
void system_await(const char *device);
/* An error is ignored. */
void system_write(const char *path, const char *text);

/* root.c. The first two take the frames' values and payloads. */
void root_enter(uint32_t value, const char *device);
void root_mount_share(uint32_t value, char *path);
extern StringList root_writable_shares;
/* Whether the host keeps what is written to @path. */
bool root_is_shared(const char *path);
/* Leads to what this run has written to its root, and nothing of the host's. */
extern char root_written[];
void root_link(const char *path, const char *target);
void root_bind(const char *source, const char *target);
/* In a root of the user's, this program is perf on the path. */
__attribute__((noreturn)) void root_run_perf(int argc, char **argv);

/* network.c */
void network_start_loopback(void);
/* For a root of the user's. Ours knows the name. */
void network_add_own_name(void);
void network_start(void);

/* perf.c */
void perf_lift_limits(void);
void perf_write_config(void);
void perf_hold_event(void);

/* program.c. The first complains and returns a status, or returns 0. */
int program_check(const Command *command);
const char *program_explain_failure(const Command *command);

/* measure.c. It returns in a child, which is counted from its exec. */
void measure_start(bool spools_input, uint32_t flags);

/* findings.c. A Mapping is the body of a PERF_RECORD_MMAP2. */
typedef struct Mapping {
    uint32_t pid, tid;
    uint64_t start, length, offset;
    uint32_t major, minor;
    uint64_t inode, generation;
    uint32_t access, flags;
    char name[];
} Mapping;
void findings_note_mapping(const Mapping *mapping);
void findings_note_loss(void);
/* Sends what is new in them. Returns whether any process may write one. */
bool findings_send_jit_maps(void);
void findings_finish(void);

/* debug-file.c. Each returns a descriptor, or -1. */
int debug_file_open(int program, const char *name);
int debug_file_open_shared(int debug);

/* command.c */
void command_start(Command *command);
void command_resize(Command *command, uint32_t size);

#endif
