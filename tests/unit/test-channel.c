/*
 * Streams over the channel, and a guest that breaks the rules
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "protocol/channel.h"

#define SEED 1

typedef struct Link {
    Channel host;
    Channel guest;
    int input;      /* the host's standard input is fed from here */
    int command;    /* and the guest's command reads it here */
    int signals;    /* how many have reached the guest */
} Link;

static void link_open(Link *link, const void *unused)
{
    int sockets[2], feed[2], sink[2];

    g_assert_no_errno(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0,
                                 sockets));
    g_assert_no_errno(pipe2(feed, O_NONBLOCK));
    g_assert_no_errno(pipe2(sink, O_NONBLOCK));
    *link = (Link) { .input = feed[1], .command = sink[0] };
    channel_init(&link->host, sockets[0], true);
    channel_init(&link->guest, sockets[1], false);
    channel_attach(&link->host, STDIN_FILENO, feed[0]);
    channel_attach(&link->guest, STDIN_FILENO, sink[1]);
}

static void link_close(Link *link, const void *unused)
{
    channel_free(&link->host);
    channel_free(&link->guest);
    close(link->input);
    close(link->command);
}

static bool step(Link *link, Channel *channel)
{
    struct pollfd fds[CHANNEL_POLL_COUNT];
    FrameResult result;
    Frame frame;
    int ready;

    channel_prepare_poll(channel, fds);
    ready = poll(fds, CHANNEL_POLL_COUNT, 0);
    channel_transfer(channel, fds);
    while ((result = channel_receive(channel, &frame)) == FRAME_COMPLETE) {
        g_assert_cmpint(frame.type, ==, FRAME_SIGNAL);
        link->signals++;
    }
    g_assert_cmpint(result, ==, FRAME_INCOMPLETE);
    return ready > 0;
}

static void settle(Link *link)
{
    while (step(link, &link->host) + step(link, &link->guest)) {
        continue;
    }
}

static void test_any_schedule(Link *link, const void *unused)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    size_t total = 16 * STREAM_WINDOW, sent = 0, received = 0;
    g_autofree uint8_t *data = g_malloc(total);
    g_autofree uint8_t *copy = g_malloc(total);

    for (size_t i = 0; i < total; i++) {
        data[i] = g_rand_int(random);
    }
    while (received < total) {
        size_t piece = g_rand_int_range(random, 1, 50000);
        ssize_t done;

        switch (g_rand_int_range(random, 0, 4)) {
        case 0:
            done = write(link->input, data + sent, MIN(piece, total - sent));
            sent += MAX(done, 0);
            break;
        case 1:
            done = read(link->command, copy + received,
                        MIN(piece / 2 + 1, total - received));
            received += MAX(done, 0);
            break;
        case 2:
            step(link, &link->host);
            break;
        default:
            step(link, &link->guest);
        }
    }
    g_assert_cmpmem(copy, total, data, total);
    settle(link);
    g_assert_cmpuint(link->host.streams[STDIN_FILENO].unconfirmed, ==, 0);
}

static void test_signal_passes_a_stall(Link *link, const void *unused)
{
    static const char data[4096];

    while (write(link->input, data, sizeof(data)) > 0) {
        settle(link);
    }
    g_assert_cmpuint(link->guest.streams[STDIN_FILENO].pending.length, ==,
                     STREAM_WINDOW);
    channel_send(&link->host, FRAME_SIGNAL, SIGINT);
    settle(link);
    g_assert_cmpint(link->signals, ==, 1);
}

static void test_refusal(Link *link, const void *unused)
{
    close(link->command);
    link->command = -1;
    g_assert_cmpint(write(link->input, "x", 1), ==, 1);
    settle(link);
    g_assert_cmpint(write(link->input, "x", 1), ==, -1);
    g_assert_cmpint(errno, ==, EPIPE);
}

static FrameResult deliver(Channel *host, FrameType type, uint32_t value,
                           size_t length)
{
    static uint8_t payload[FRAME_MAX_PAYLOAD];
    Frame frame;

    memset(payload, 0xff, length);
    frame_push(&host->incoming, type, value, payload, length);
    return channel_receive(host, &frame);
}

static void test_broken_rules(Link *link, const void *unused)
{
    Channel *host = &link->host;

    g_assert_cmpint(deliver(host, FRAME_DATA, 0, 1), ==, FRAME_INVALID);
    g_assert_cmpint(deliver(host, FRAME_DATA, 3, 1), ==, FRAME_INVALID);
    g_assert_cmpint(deliver(host, FRAME_END, -1, 0), ==, FRAME_INVALID);
    g_assert_cmpint(deliver(host, FRAME_CREDIT, 1, 4), ==, FRAME_INVALID);
    g_assert_cmpint(deliver(host, FRAME_CREDIT, 0, 3), ==, FRAME_INVALID);
    for (int i = 0; i < STREAM_WINDOW / FRAME_MAX_PAYLOAD; i++) {
        g_assert_cmpint(deliver(host, FRAME_DATA, 1, FRAME_MAX_PAYLOAD), ==,
                        FRAME_INCOMPLETE);
    }
    g_assert_cmpint(deliver(host, FRAME_DATA, 1, 1), ==, FRAME_INVALID);
}

static void test_random_frames(Link *link, const void *unused)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);

    for (int i = 0; i < 20000; i++) {
        FrameType type = g_rand_int_range(random, FRAME_HELLO, FRAME_TYPE_END);
        uint32_t stream = g_rand_int_range(random, -1, STREAM_COUNT + 1);

        deliver(&link->host, type, stream,
                FRAME_MAX_PAYLOAD >> g_rand_int_range(random, 0, 20));
        for (int j = 0; j < STREAM_COUNT; j++) {
            g_assert_cmpuint(link->host.streams[j].pending.length, <=,
                             STREAM_WINDOW);
            g_assert_cmpuint(link->host.streams[j].unconfirmed, ==, 0);
        }
    }
}

static void add(const char *name, void (*test)(Link *, const void *))
{
    g_test_add(name, Link, NULL, link_open, test, link_close);
}

int main(int argc, char **argv)
{
    signal(SIGPIPE, SIG_IGN);
    g_test_init(&argc, &argv, NULL);
    add("/channel/any-schedule", test_any_schedule);
    add("/channel/signal-passes-a-stall", test_signal_passes_a_stall);
    add("/channel/refusal", test_refusal);
    add("/channel/broken-rules", test_broken_rules);
    add("/channel/random-frames", test_random_frames);
    return g_test_run();
}
