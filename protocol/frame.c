/*
 * The protocol between the launcher and the guest's init
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <assert.h>
#include <endian.h>
#include <string.h>

#include "protocol/frame.h"

void frame_push(Queue *queue, FrameType type, uint32_t value,
                const void *payload, size_t length)
{
    uint32_t header[] = { htole32(type), htole32(value), htole32(length) };

    assert(length <= FRAME_MAX_PAYLOAD);
    queue_push(queue, header, FRAME_HEADER_SIZE);
    queue_push(queue, payload, length);
}

bool frame_unpack(const Frame *frame, void *content, size_t size)
{
    if (frame->length != size) {
        return false;
    }
    memcpy(content, frame->payload, size);
    return true;
}

FrameResult frame_pop(Queue *queue, Frame *frame)
{
    uint32_t header[3], type, length;

    if (queue->length < FRAME_HEADER_SIZE) {
        return FRAME_INCOMPLETE;
    }
    memcpy(header, queue_head(queue), FRAME_HEADER_SIZE);
    type = le32toh(header[0]);
    length = le32toh(header[2]);
    if (!type || type >= FRAME_TYPE_END || length > FRAME_MAX_PAYLOAD) {
        return FRAME_INVALID;
    }
    if (queue->length - FRAME_HEADER_SIZE < length) {
        return FRAME_INCOMPLETE;
    }
    *frame = (Frame) {
        .type = type,
        .value = le32toh(header[1]),
        .length = length,
        .payload = queue_head(queue) + FRAME_HEADER_SIZE,
    };
    queue_drop(queue, FRAME_HEADER_SIZE + length);
    return FRAME_COMPLETE;
}
