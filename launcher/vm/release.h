/*
 * The parts that a release archive brings along
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_RELEASE_H
#define PERFVM_RELEASE_H

#include "vm/parts.h"

/* Leaves a QEMU that @parts already has. */
bool release_provide(Parts *parts, const VmConfig *config, GError **error);

/* Fails with the reason why an archive can't do @what. */
bool release_refuse(const char *what, const char *needs, GError **error);

#endif
