/*
 * The protocol between the launcher and the guest's init
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_FRAME_H
#define PERFVM_FRAME_H

#include <stdbool.h>

#include "protocol/queue.h"

/*
 * A frame is three little-endian 32-bit words (type, value, length of the
 * payload) and the payload. Both ends are built from one checkout.
 */
#define FRAME_HEADER_SIZE 12

/* This is the length of the longest argument that Linux lets a program have. */
#define FRAME_MAX_PAYLOAD (128 * 1024)

#define CHANNEL_PORT_NAME "perfvm"
#define SHARE_MOUNT_TAG "share%d"
#define ROOT_MOUNT_TAG "root"
#define LINKS_MOUNT_TAG "links"

/* Where the current directory is mounted when its host path is not used. */
#define FIXED_SHARE_PATH "/mnt/share"

/*
 * Run with this option and the path of a perf.data, init's program prepares the
 * guest for perf to read that recording.
 */
#define PREPARE_READER_OPTION "--prepare-reader"

/*
 * Flags in FRAME_MEASURE's value. IN_PLACE: the command's directory keeps its
 * host path. CONTROLLED: init itself obeys perf's control commands.
 * JIT_NAMES_EARLY: init sends a JIT's symbol names while the JIT still runs.
 */
#define MEASURE_IN_PLACE 1
#define MEASURE_CONTROLLED 2
#define MEASURE_JIT_NAMES_EARLY 4
#define MEASURE_KERNEL_SYMBOLS 8
/* With this signal, init has stat's supervisor kill the command. */
#define MEASURE_KILL_SIGNAL 64
#define OWN_DIRECTORY "/.perfvm"
#define OWN_BIN_PATH OWN_DIRECTORY "/bin"
#define CONTROL_PATH OWN_DIRECTORY "/ctl"
#define ACK_PATH OWN_DIRECTORY "/ack"

/*
 * In the stream of acknowledgements, this byte says that perf has finished with
 * one more command, whether or not it acknowledged the command.
 */
#define LINE_DONE_MARK 0xff

/*
 * When init fails and can't use the channel, it prints the reason on the
 * console, after this prefix.
 */
#define INIT_FAILURE_PREFIX "perfvm-init: "

typedef enum FrameType {
    /* From the guest. */
    FRAME_HELLO = 1,    /* init has booted */
    FRAME_SIGNALLED,    /* answers FRAME_SIGNAL */
    FRAME_EXIT,         /* value: the status; the share has been synced */
    FRAME_FAILURE,      /* payload: why the guest can't go on */
    FRAME_HINT,         /* payload: something to tell the user at the end */
    FRAME_KILLED,       /* value: the signal that ended the command */
    FRAME_DEADLOCK,     /* init is about to kill a command that is stuck */
    FRAME_ASK_TIME,     /* payload: a TimeReading; value: 1 ends the boot */
    FRAME_ASK_INPUT,    /* payload: the InputRange to read of a STREAM_FILE */
    FRAME_INPUT_USED,   /* payload: an InputRange, with the last offset */

    /* From the host, before the request. */
    FRAME_MODULE,       /* payload: a module to load */
    FRAME_CALM_ENTROPY, /* keep the kernel from reseeding for a while */
    FRAME_ENTROPY,      /* payload: random bytes */

    /* The request, in this order. */
    FRAME_ROOT,         /* value: ROOT_* flags; payload: its disk, if any */
    FRAME_NETWORK,
    FRAME_CONTROL,      /* make the FIFOs for perf's --control */
    FRAME_FILE,         /* payload: a path, a NUL, and the text to put there */
    FRAME_LINK,         /* payload: a path, a NUL, and where it is to lead */
    FRAME_SHARE,        /* value: number | SHARE_* flags; payload: path */
    FRAME_DIRECTORY,    /* payload: where the command starts */
    FRAME_MEASURE,      /* for stat; value: MEASURE_* */
    FRAME_GROUP,        /* value: its id */
    FRAME_USER,         /* value: the id */
    FRAME_SETUP_ARGUMENT,   /* payload: the next word of what runs first */
    FRAME_ARGUMENT,     /* payload: the command's next word */
    FRAME_VARIABLE,     /* payload: NAME=VALUE */
    FRAME_INPUT_FILE,   /* payload: an InputRange, with its offset and size */
    FRAME_START,        /* value: a StreamKind for each stream, one a byte */

    /* From the host, at any time. */
    FRAME_WINDOW_SIZE,  /* value: rows << 16 | columns */
    FRAME_SIGNAL,       /* value: its number; 0 only asks for an answer */
    FRAME_SET_CLOCK,    /* ask for the time; value: 1 if the run repeats */
    FRAME_TIME,         /* payload: the guest's TimeReading, filled in */
    FRAME_INPUT,        /* value: an errno, or 0; payload: what was read */

    /* Either way. The value is the stream: see channel.h. */
    FRAME_DATA,         /* payload: bytes */
    FRAME_END,          /* no more bytes will come */
    FRAME_CREDIT,       /* payload: a word, how many bytes were consumed */
    FRAME_REFUSE,       /* no more bytes are wanted */

    FRAME_TYPE_END,
} FrameType;

#define ROOT_OWN 1      /* the root is the user's, from --root */
/* Overlay the tree of launcher/vm/links.c on the root. */
#define ROOT_LINKS 2

#define SHARE_NUMBER 0xffff
#define SHARE_READ_ONLY 0x10000
#define SHARE_DISCARDS_WRITES 0x40000

/*
 * A flag in FRAME_ROOT and FRAME_SHARE: mount with 9p, since this QEMU lacks
 * our virtio-fs server.
 */
#define EXPORTS_USE_9P 0x20000

/*
 * Times are nanoseconds since 1970. The fields of payloads are little-endian.
 */
typedef struct TimeReading {
    int64_t asked;
    int64_t host;
} TimeReading;

typedef struct InputRange {
    uint64_t offset;
    uint64_t size;
} InputRange;

/* What the command gets as one of its standard streams. */
typedef enum StreamKind {
    STREAM_PIPE,
    STREAM_TERMINAL,
    STREAM_NULL,
    STREAM_SOCKET,
    STREAM_FILE,        /* a file; as input, it is read on demand */
    STREAM_AS_OUTPUT,   /* standard error is the same file as the output */
    STREAM_SPOOLED,     /* init reads all of it first, so no read is short */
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

/* Copies the payload to @content. Returns false if its length is not @size. */
bool frame_unpack(const Frame *frame, void *content, size_t size);

/* The payload points into the queue, and is valid until the next push. */
FrameResult frame_pop(Queue *queue, Frame *frame);

#endif
