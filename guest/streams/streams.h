/*
 * Connect the command's standard streams and perf's FIFOs to the host
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_GUEST_STREAMS_H
#define PERFVM_GUEST_STREAMS_H

#include "guest/util/util.h"

/* Each starts a thread, which closes @fd when the stream ends. */
void relay_input(int fd, StreamKind kind);
void relay_output(int stream, int fd);
bool relay_has_open_output(void);

/* Handle FRAME_INPUT_FILE, which has the input's size and offset. */
void host_file_describe_input(const Frame *frame);
/* Handle FRAME_INPUT, the host's answer to a read. */
void host_file_receive_input(const Frame *frame);
/* Returns a regular file to serve as standard input or output. */
int host_file_open(int stream);
/* Tell the host how far the command has read, for the input's next reader. */
void host_file_report_offset(void);

void control_open(void);
/* Acknowledge a command as perf would. Any process may call this. */
void control_acknowledge(void);
void control_close(void);

#endif
