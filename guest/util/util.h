/*
 * The channel to the host, and helpers that every part of init uses
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_GUEST_UTIL_H
#define PERFVM_GUEST_UTIL_H

#include <sys/types.h>
#include <time.h>

#include "protocol/channel.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* In nanoseconds, as read_clock() returns them. */
#define SECOND 1000000000LL
#define MILLISECOND 1000000LL

/* The exit status that says that perfvm failed, rather than the command. */
#define STATUS_CANNOT_MEASURE 125

/* @items ends with NULL, so that it can be passed to exec. */
typedef struct StringList {
    char **items;
    size_t count;
} StringList;

void host_connect(int port);
void host_send(FrameType type, uint32_t value, const void *payload,
               size_t length);

/* Writing and reading a stream can block, so the main thread must not. */
bool host_write_stream(int stream, const void *data, size_t length);
size_t host_read_stream(int stream, void *data, size_t size);
/* Tell the host that nothing will read @stream any more. */
void host_refuse_stream(int stream);

/*
 * For the main thread: wait for the channel or the descriptor @other, and move
 * what bytes can be moved. Returns whether @other is readable.
 */
bool host_poll(int other, int milliseconds);
/* For the main thread. Returns false if no whole frame has arrived. */
bool host_receive(Frame *frame);
/* Make host_poll() return, from any thread. */
void host_interrupt_poll(void);
/* Send what is still queued. The host ends the machine once it has read it. */
__attribute__((noreturn)) void host_await_shutdown(void);

/* Have the launcher print a message when the command has ended. */
__attribute__((format(printf, 1, 2))) void hint(const char *format, ...);
/* Tell the launcher why the guest can't go on. */
__attribute__((noreturn, format(printf, 1, 2)))
void fail(const char *format, ...);

/* Blocks SIGCHLD, and returns a signalfd for it. */
int open_child_signals(void);
/* Reap every child that has ended. Returns @command's wait status, or -1. */
int reap_children(pid_t command, int signals);
void open_pipe(int *ends);
bool write_all(int fd, const void *data, size_t length);
/* Read the start of the file at a formatted path. An error leaves no text. */
__attribute__((format(printf, 3, 4)))
void read_text(char *text, size_t size, const char *format, ...);
/* Create or replace the file, and ignore any error. */
void try_write_file(const char *path, const char *text);
bool copy_file(const char *source, const char *target);
/* Like mkdir -p, but ignore any error. */
void make_directories(const char *path);
int64_t read_clock(clockid_t clock);
void start_thread(void *(*run)(void *), void *argument);
/* The list keeps @text, and does not copy it. */
void string_list_append(StringList *list, char *text);

#endif
