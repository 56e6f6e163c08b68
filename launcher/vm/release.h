/*
 * The parts that a release archive brings along
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_RELEASE_H
#define PERFVM_RELEASE_H

#include "vm/parts.h"

/* Fills in @parts from the archive, but keeps parts->qemu if it is set. */
bool release_provide(Parts *parts, const VmConfig *config, GError **error);

/*
 * Returns false, with the error that @what @needs something the archive lacks.
 */
bool release_refuse(const char *what, const char *needs, GError **error);

#endif
