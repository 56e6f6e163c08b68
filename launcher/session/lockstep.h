/*
 * The channel to a repeatable machine, which stops until each message is
 * answered
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_LOCKSTEP_H
#define PERFVM_LOCKSTEP_H

#include "protocol/channel.h"
#include "util/loop.h"

/*
 * Called when something reaches the guest at a moment that depends on the host,
 * so that the run no longer repeats.
 */
typedef void LockstepFn(void *opaque, const char *cause);

typedef struct Lockstep {
    Channel *channel;
    LockstepFn *on_broken;
    void *opaque;
    Queue incoming, outgoing;   /* messages from and to QEMU's lockstep-port */
    bool owes_answer;
    bool is_paused;             /* hold the answer back: it is incomplete */
    bool is_broken;
    bool feeds_input;           /* stdin is being sent in whole blocks */
    bool input_is_tried;
    Queue input;
    Timer input_timer;
} Lockstep;

void lockstep_init(Lockstep *lockstep, Channel *channel, LockstepFn *on_broken,
                   void *opaque);
void lockstep_free(Lockstep *lockstep);

/*
 * Call lockstep_prepare_poll() after channel_prepare_poll(), and
 * lockstep_transfer() before channel_transfer().
 */
void lockstep_prepare_poll(Lockstep *lockstep, struct pollfd *fds);
void lockstep_transfer(Lockstep *lockstep, struct pollfd *fds);

/*
 * Call this once all received frames are handled. It sends the queued frames as
 * the answer, if that is complete. Returns true if it has then put the guest's
 * next message into the channel.
 */
bool lockstep_answer(Lockstep *lockstep);

/*
 * Gives up on repeating. Call it before sending what the guest didn't ask for.
 */
void lockstep_break(Lockstep *lockstep, const char *cause);

#endif
