/*
 * The channel of a repeatable machine, which waits for each of our answers
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_LOCKSTEP_H
#define PERFVM_LOCKSTEP_H

#include "protocol/channel.h"
#include "util/loop.h"

/* Something has reached the guest at a moment that the host chose. */
typedef void LockstepFn(void *opaque, const char *cause);

typedef struct Lockstep {
    Channel *channel;
    LockstepFn *on_broken;
    void *opaque;
    Queue incoming, outgoing;   /* the messages of QEMU's lockstep-port */
    bool owes_answer;
    bool is_paused;             /* the owner has more to add to the answer */
    bool is_broken;
    bool feeds_input;           /* it has begun, and comes in whole blocks */
    bool input_is_tried;
    Queue input;
    Timer input_timer;
} Lockstep;

void lockstep_init(Lockstep *lockstep, Channel *channel, LockstepFn *on_broken,
                   void *opaque);
void lockstep_free(Lockstep *lockstep);

/* Call the first after the channel's own, and the second before it. */
void lockstep_prepare_poll(Lockstep *lockstep, struct pollfd *fds);
void lockstep_transfer(Lockstep *lockstep, struct pollfd *fds);

/*
 * Once the channel's frames are dealt with: send what they have led to, if it
 * is complete. Returns true if the channel has then got the next question.
 */
bool lockstep_answer(Lockstep *lockstep);

/* Call this before sending what the guest hasn't asked for. */
void lockstep_break(Lockstep *lockstep, const char *cause);

#endif
