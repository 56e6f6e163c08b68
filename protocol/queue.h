/*
 * A queue of bytes
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_QUEUE_H
#define PERFVM_QUEUE_H

#include <stddef.h>
#include <stdint.h>

/* A zeroed Queue is valid, and empty. */
typedef struct Queue {
    uint8_t *storage;
    size_t capacity;
    size_t start;
    size_t length;
} Queue;

static inline const uint8_t *queue_head(const Queue *queue)
{
    return queue->storage + queue->start;
}

void queue_push(Queue *queue, const void *data, size_t length);

/* The dropped bytes stay readable until the next push. */
void queue_drop(Queue *queue, size_t length);

void queue_free(Queue *queue);

#endif
