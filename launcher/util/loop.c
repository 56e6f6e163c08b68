/*
 * Timers and sets of descriptors, on GLib's main loop
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "util/loop.h"

#define MAX_POLL_COUNT 32

typedef struct PollSource {
    GSource source;
    int count;
    PollFn *prepare;
    PollFn *dispatch;
    void *opaque;
    struct pollfd fds[MAX_POLL_COUNT];
    void *tags[MAX_POLL_COUNT];
} PollSource;

static gboolean on_timer(void *opaque)
{
    Timer *timer = opaque;

    timer->source = 0;
    timer->fn(timer->opaque);
    return G_SOURCE_REMOVE;
}

void timer_start(Timer *timer, gint64 microseconds, LoopFn *fn, void *opaque)
{
    if (!timer->source) {
        *timer = (Timer) { g_timeout_add(0, on_timer, timer), fn, opaque };
        /* g_timeout_add() takes 32 bits of milliseconds, or only 49 days. */
        g_source_set_ready_time(
            g_main_context_find_source_by_id(NULL, timer->source),
            g_get_monotonic_time() + microseconds);
    }
}

void timer_stop(Timer *timer)
{
    g_clear_handle_id(&timer->source, g_source_remove);
}

static gboolean prepare_poll(GSource *source, int *timeout)
{
    PollSource *set = (PollSource *)source;
    struct pollfd fds[MAX_POLL_COUNT];

    set->prepare(set->opaque, fds);
    for (int i = 0; i < set->count; i++) {
        /* Replace only what changed, since each change wakes the main loop. */
        if (set->tags[i] && (fds[i].fd != set->fds[i].fd ||
                             fds[i].events != set->fds[i].events)) {
            g_source_remove_unix_fd(source, g_steal_pointer(&set->tags[i]));
        }
        if (!set->tags[i] && fds[i].fd >= 0) {
            set->tags[i] = g_source_add_unix_fd(source, fds[i].fd,
                                                fds[i].events);
        }
        set->fds[i] = fds[i];
    }
    return FALSE;
}

static gboolean dispatch_poll(GSource *source, GSourceFunc unused, void *data)
{
    PollSource *set = (PollSource *)source;

    for (int i = 0; i < set->count; i++) {
        set->fds[i].revents =
            set->tags[i] ? g_source_query_unix_fd(source, set->tags[i]) : 0;
    }
    set->dispatch(set->opaque, set->fds);
    return G_SOURCE_CONTINUE;
}

guint loop_add_poll(int count, PollFn *prepare, PollFn *dispatch, void *opaque)
{
    static GSourceFuncs functions = {
        .prepare = prepare_poll, .dispatch = dispatch_poll,
    };
    g_autoptr(GSource) source = g_source_new(&functions, sizeof(PollSource));
    PollSource *set = (PollSource *)source;

    g_assert(count <= MAX_POLL_COUNT);
    set->count = count;
    set->prepare = prepare;
    set->dispatch = dispatch;
    set->opaque = opaque;
    return g_source_attach(source, NULL);
}
