/*
 * Timers and sets of descriptors, on GLib's main loop
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_LOOP_H
#define PERFVM_LOOP_H

#include <glib.h>
#include <poll.h>

typedef void LoopFn(void *opaque);

/* A one-shot timer. A zeroed Timer is valid, and stopped. */
typedef struct Timer {
    guint source;
    LoopFn *fn;
    void *opaque;
} Timer;

/* Starting a timer that is already running has no effect. */
void timer_start(Timer *timer, gint64 microseconds, LoopFn *fn, void *opaque);
void timer_stop(Timer *timer);

typedef void PollFn(void *opaque, struct pollfd *fds);

/*
 * For code that is written around poll(). Before each wait, @prepare fills
 * @count entries, and @dispatch gets them back if any is ready. Returns the
 * id of the source.
 */
guint loop_add_poll(int count, PollFn *prepare, PollFn *dispatch, void *opaque);

#endif
