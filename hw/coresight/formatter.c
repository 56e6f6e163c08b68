/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The CoreSight formatter (Arm IHI 0029, "Trace Formatter").
 *
 * In a frame, odd bytes are data. An even byte is a change of trace ID if its
 * bit 0 is set, and otherwise data. The last byte holds one flag for each even
 * byte: the data's true bit 0, or whether the change of ID comes only after
 * the next byte.
 */

#include "qemu/osdep.h"
#include "migration/vmstate.h"
#include "tmc.h"

#define FLAGS_BYTE      (CORESIGHT_FRAME_SIZE - 1)
#define PADDING_ID      0
#define NO_ID           0xff
#define BYPASS_END_MARK 0x01

/* A reader that starts in the middle of a wrapped buffer needs the ID. */
#define FRAMES_PER_ID   16

/* Finished frames are queued, since a sink stores many at once faster. */
typedef struct FrameQueue {
    CoreSightFramesFn *output;
    void *opaque;
    size_t size;
    uint8_t frames[64 * CORESIGHT_FRAME_SIZE];
} FrameQueue;

static void empty_queue(FrameQueue *queue)
{
    if (queue->size) {
        queue->output(queue->opaque, queue->frames, queue->size);
        queue->size = 0;
    }
}

static void put_byte(CoreSightFormatter *f, FrameQueue *queue, uint8_t byte)
{
    f->frame[f->used++] = byte;
    if (f->used < (f->bypass ? CORESIGHT_FRAME_SIZE : FLAGS_BYTE)) {
        return;
    }

    memcpy(queue->frames + queue->size, f->frame, CORESIGHT_FRAME_SIZE);
    queue->size += CORESIGHT_FRAME_SIZE;
    if (queue->size == sizeof(queue->frames)) {
        empty_queue(queue);
    }
    f->used = 0;
    f->frame[FLAGS_BYTE] = 0;
    if (++f->frames_since_id >= FRAMES_PER_ID) {
        f->id = NO_ID;
    }
}

static void put_id(CoreSightFormatter *f, FrameQueue *queue, uint8_t id)
{
    uint8_t byte = id << 1 | 1;

    f->id = id;
    f->frames_since_id = 0;
    if (f->used & 1) {
        /* An ID needs an even position, so swap it with the last data byte. */
        unsigned even = f->used - 1;
        uint8_t data = f->frame[even] |
                       extract8(f->frame[FLAGS_BYTE], even / 2, 1);

        f->frame[even] = byte;
        f->frame[FLAGS_BYTE] |= BIT(even / 2);
        byte = data;
    }
    put_byte(f, queue, byte);
}

static void put_data(CoreSightFormatter *f, FrameQueue *queue, uint8_t byte)
{
    if (!f->bypass && !(f->used & 1)) {
        f->frame[FLAGS_BYTE] |= (byte & 1) << (f->used / 2);
        byte &= ~1;
    }
    put_byte(f, queue, byte);
}

static void pad_frame(CoreSightFormatter *f, FrameQueue *queue)
{
    while (f->used) {
        put_data(f, queue, 0);
    }
}

void coresight_formatter_start(CoreSightFormatter *f, bool bypass)
{
    *f = (CoreSightFormatter) { .id = NO_ID, .bypass = bypass };
}

void coresight_formatter_put(CoreSightFormatter *f,
                             const CoreSightTransfer *transfer,
                             CoreSightFramesFn *output, void *opaque)
{
    FrameQueue queue = { output, opaque };

    for (size_t i = 0; i < transfer->size; i++) {
        if (!f->bypass && f->id != transfer->id) {
            put_id(f, &queue, transfer->id);
        }
        put_data(f, &queue, transfer->data[i]);
    }
    f->needs_flush = true;
    empty_queue(&queue);
}

void coresight_formatter_flush(CoreSightFormatter *f,
                               CoreSightFramesFn *output, void *opaque)
{
    FrameQueue queue = { output, opaque };

    if (!f->needs_flush) {
        return;
    }
    f->needs_flush = false;

    if (f->bypass) {
        put_data(f, &queue, BYPASS_END_MARK);
    } else {
        if (f->used) {
            put_id(f, &queue, PADDING_ID);
            pad_frame(f, &queue);
        }
        /*
         * End with a frame that is all padding: perf drops what its decoder
         * still holds when it reaches the end of a buffer.
         */
        put_id(f, &queue, PADDING_ID);
    }
    pad_frame(f, &queue);
    f->id = NO_ID;
    empty_queue(&queue);
}

static bool formatter_valid(void *opaque, int version_id)
{
    CoreSightFormatter *f = opaque;

    return f->used < CORESIGHT_FRAME_SIZE;
}

const VMStateDescription vmstate_coresight_formatter = {
    .name = "coresight-formatter",
    .version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_BUFFER(frame, CoreSightFormatter),
        VMSTATE_UINT8(used, CoreSightFormatter),
        VMSTATE_UINT8(id, CoreSightFormatter),
        VMSTATE_UINT8(frames_since_id, CoreSightFormatter),
        VMSTATE_BOOL(bypass, CoreSightFormatter),
        VMSTATE_BOOL(needs_flush, CoreSightFormatter),
        VMSTATE_VALIDATE("position in the frame", formatter_valid),
        VMSTATE_END_OF_LIST()
    }
};
