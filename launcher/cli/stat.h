/*
 * perfvm stat: the host's part
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_STAT_H
#define PERFVM_STAT_H

#include "session/outcome.h"
#include "vm/parts.h"

/* Opens the files that QEMU and the guest write their findings to. */
void stat_prepare(Options *options);

/* Reports them, and exits with the run's status unless that fails. */
G_NORETURN void stat_finish(const Options *options, const Parts *parts,
                            const Outcome *outcome);

#endif
