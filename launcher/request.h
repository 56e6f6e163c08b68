/*
 * What the guest is asked to run, and where
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_REQUEST_H
#define PERFVM_REQUEST_H

#include "channel/channel.h"
#include "options.h"

/* Where the guest mounts this directory of the host. */
const char *request_share_path(const char *directory);

void request_send(Channel *channel, const Options *options,
                  const char *directory);

#endif
