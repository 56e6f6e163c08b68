/*
 * What the guest is asked to run, and where
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_REQUEST_H
#define PERFVM_REQUEST_H

#include "protocol/channel.h"
#include "session/config.h"
#include "vm/parts.h"

/* These come first, as a snapshot has them loaded. So does what stat needs. */
void request_send_modules(Channel *channel, const SessionConfig *config,
                          const Parts *parts);

void request_send(Channel *channel, const SessionConfig *config,
                  const Parts *parts);

/* Call it before request_send(). */
void request_send_entropy(Channel *channel, const SessionConfig *config);

#endif
