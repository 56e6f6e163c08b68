/*
 * The protocol between the launcher and the guest's init
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_FRAME_H
#define PERFVM_FRAME_H

#include "channel/queue.h"

/*
 * A frame is three little-endian 32-bit words (type, value, length of the
 * payload) and the payload. Both ends are built from one checkout.
 */
#define FRAME_HEADER_SIZE 12

/* As long as the longest argument that Linux lets a program have. */
#define FRAME_MAX_PAYLOAD (128 * 1024)

#define CHANNEL_PORT_NAME "perfvm"
#define SHARE_MOUNT_TAG "share%d"
#define ROOT_MOUNT_TAG "root"

/* Paths as the command sees them. */
#define FIXED_SHARE_PATH "/mnt/share"
#define OWN_DIRECTORY "/.perfvm"
#define OWN_BIN_PATH OWN_DIRECTORY "/bin"
#define CONTROL_PATH OWN_DIRECTORY "/ctl"
#define ACK_PATH OWN_DIRECTORY "/ack"
#define FINDINGS_PATH OWN_DIRECTORY "/findings"

/* Init starts a line on the console so when it has no other way to speak. */
#define INIT_FAILURE_PREFIX "perfvm-init: "

typedef enum FrameType {
    /* From the guest. */
    FRAME_HELLO = 1,    /* init is ready for the request */
    FRAME_SIGNALLED,    /* answers FRAME_SIGNAL */
    FRAME_EXIT,         /* value: the status; the share has been synced */
    FRAME_FAILURE,      /* payload: why the guest can't go on */
    FRAME_HINT,         /* payload: what the user can do about the status */

    /* From the host. The request is those up to FRAME_START, in this order. */
    FRAME_MODULE,       /* payload: a module to load */
    FRAME_CLOCK,        /* value: seconds since 1970 */
    FRAME_ENTROPY,      /* payload: random bytes */
    FRAME_ROOT,         /* payload: a disk, or nothing for the 9p export */
    FRAME_NETWORK,
    FRAME_CONTROL,      /* make the FIFOs for perf's --control */
    FRAME_SHARE,        /* value: number | SHARE_READ_ONLY; payload: path */
    FRAME_DIRECTORY,    /* payload: where the command starts */
    FRAME_MEASURE,      /* for perfvm stat */
    FRAME_GROUP,        /* value: its id */
    FRAME_USER,         /* value: the id */
    FRAME_ARGUMENT,     /* payload: the command's next word */
    FRAME_VARIABLE,     /* payload: NAME=VALUE */
    FRAME_START,        /* value: a StreamKind for each stream, one a byte */
    FRAME_WINDOW_SIZE,  /* value: rows << 16 | columns */
    FRAME_SIGNAL,       /* value: its number; 0 only asks for an answer */

    /* Either way. The value is the stream: see channel.h. */
    FRAME_DATA,         /* payload: bytes */
    FRAME_END,          /* no more bytes will come */
    FRAME_CREDIT,       /* payload: a word, how many bytes were consumed */
    FRAME_REFUSE,       /* no more bytes are wanted */

    FRAME_TYPE_END,
} FrameType;

#define SHARE_READ_ONLY 0x10000

/* What the command gets as one of its standard streams. */
typedef enum StreamKind {
    STREAM_PIPE,
    STREAM_TERMINAL,
    STREAM_NULL,
    STREAM_SOCKET,
    STREAM_SPOOLED,     /* read to its end first, so that reads are whole */
} StreamKind;

typedef struct Frame {
    FrameType type;
    uint32_t value;
    uint32_t length;
    const uint8_t *payload;
} Frame;

typedef enum FrameResult {
    FRAME_COMPLETE,
    FRAME_INCOMPLETE,
    FRAME_INVALID,
} FrameResult;

void frame_push(Queue *queue, FrameType type, uint32_t value,
                const void *payload, size_t length);

/* The payload points into the queue, and is valid until the next push. */
FrameResult frame_pop(Queue *queue, Frame *frame);

#endif
