/*
 * The frame decoder, against seeded input
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <glib.h>

#include "protocol/frame.h"

#define SEED 1
#define FRAMES 300

static void fill(GRand *random, uint8_t *data, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        data[i] = g_rand_int(random);
    }
}

/* Two generators with one seed make the same frames. */
static Frame random_frame(GRand *random)
{
    static uint8_t payload[FRAME_MAX_PAYLOAD];
    Frame frame = { .payload = payload };

    frame.type = g_rand_int_range(random, FRAME_HELLO, FRAME_TYPE_END);
    frame.value = g_rand_int(random);
    frame.length = FRAME_MAX_PAYLOAD >> g_rand_int_range(random, 0, 20);
    fill(random, payload, frame.length);
    return frame;
}

static void test_layout(void)
{
    static const uint8_t expected[] = {
        3, 0, 0, 0, 4, 3, 2, 1, 2, 0, 0, 0, 'h', 'i'
    };
    Queue queue = { 0 };

    frame_push(&queue, FRAME_EXIT, 0x01020304, "hi", 2);
    g_assert_cmpmem(queue_head(&queue), queue.length,
                    expected, sizeof(expected));
    queue_free(&queue);
}

static void test_any_split(void)
{
    g_autoptr(GRand) sender = g_rand_new_with_seed(SEED);
    g_autoptr(GRand) checker = g_rand_new_with_seed(SEED);
    g_autoptr(GRand) splitter = g_rand_new_with_seed(SEED + 1);
    Queue wire = { 0 }, received = { 0 };
    int count = 0;

    for (int i = 0; i < FRAMES; i++) {
        Frame sent = random_frame(sender);

        frame_push(&wire, sent.type, sent.value, sent.payload, sent.length);
    }
    while (wire.length) {
        size_t piece = 1 << g_rand_int_range(splitter, 0, 12);
        FrameResult result;
        Frame frame;

        piece = MIN(piece, wire.length);
        queue_push(&received, queue_head(&wire), piece);
        queue_drop(&wire, piece);
        while ((result = frame_pop(&received, &frame)) == FRAME_COMPLETE) {
            Frame sent = random_frame(checker);

            g_assert_cmpint(frame.type, ==, sent.type);
            g_assert_cmpuint(frame.value, ==, sent.value);
            g_assert_cmpmem(frame.payload, frame.length,
                            sent.payload, sent.length);
            count++;
        }
        g_assert_cmpint(result, ==, FRAME_INCOMPLETE);
    }
    g_assert_cmpint(count, ==, FRAMES);
    g_assert_cmpuint(received.length, ==, 0);
    g_assert_cmpuint(received.capacity, <, 4 * FRAME_MAX_PAYLOAD);
    queue_free(&wire);
    queue_free(&received);
}

static FrameResult pop_header(uint32_t type, uint32_t length)
{
    uint32_t header[] = { GUINT32_TO_LE(type), 0, GUINT32_TO_LE(length) };
    Queue queue = { 0 };
    FrameResult result;
    Frame frame;

    queue_push(&queue, header, sizeof(header));
    result = frame_pop(&queue, &frame);
    queue_free(&queue);
    return result;
}

static void test_limits(void)
{
    g_assert_cmpint(pop_header(FRAME_DATA, 0), ==, FRAME_COMPLETE);
    g_assert_cmpint(pop_header(FRAME_DATA, FRAME_MAX_PAYLOAD), ==,
                    FRAME_INCOMPLETE);
    g_assert_cmpint(pop_header(FRAME_DATA, FRAME_MAX_PAYLOAD + 1), ==,
                    FRAME_INVALID);
    g_assert_cmpint(pop_header(FRAME_DATA, UINT32_MAX), ==, FRAME_INVALID);
    g_assert_cmpint(pop_header(0, 0), ==, FRAME_INVALID);
    g_assert_cmpint(pop_header(FRAME_TYPE_END, 0), ==, FRAME_INVALID);
    g_assert_cmpint(pop_header(UINT32_MAX, 0), ==, FRAME_INVALID);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/frame/layout", test_layout);
    g_test_add_func("/frame/any-split", test_any_split);
    g_test_add_func("/frame/limits", test_limits);
    return g_test_run();
}
