/*
 * The frames that tell the guest's init what to mount and run
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_REQUEST_H
#define PERFVM_REQUEST_H

#include "protocol/channel.h"
#include "session/config.h"
#include "vm/parts.h"

/*
 * Sends the set-up that is done before a snapshot is taken: the kernel modules
 * to load and, for stat, the order to stop the kernel's reseeding.
 */
void request_send_modules(Channel *channel, const SessionConfig *config,
                          const Parts *parts);

void request_send(Channel *channel, const SessionConfig *config,
                  const Parts *parts);

/* Call this before request_send(). */
void request_send_entropy(Channel *channel, const SessionConfig *config);

#endif
