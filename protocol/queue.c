/*
 * A queue of bytes
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/queue.h"

void queue_push(Queue *queue, const void *data, size_t length)
{
    size_t needed = queue->length + length;

    if (!length) {
        return;
    }
    if (queue->start + needed > queue->capacity) {
        /* Keep half of the storage free, so that bytes are seldom moved. */
        if (needed > queue->capacity / 2) {
            queue->capacity = 2 * needed;
            queue->storage = realloc(queue->storage, queue->capacity);
            if (!queue->storage) {
                abort();
            }
        }
        memmove(queue->storage, queue_head(queue), queue->length);
        queue->start = 0;
    }
    memcpy(queue->storage + queue->start + queue->length, data, length);
    queue->length = needed;
}

void queue_drop(Queue *queue, size_t length)
{
    assert(length <= queue->length);
    queue->length -= length;
    queue->start = queue->length ? queue->start + length : 0;
}

void queue_free(Queue *queue)
{
    free(queue->storage);
    *queue = (Queue) { 0 };
}
