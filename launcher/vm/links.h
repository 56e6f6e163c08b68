/*
 * Keep the current directory's host path from affecting a repeatable run
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_LINKS_H
#define PERFVM_LINKS_H

#include "vm/config.h"

/*
 * Moves the first share to FIXED_SHARE_PATH, and sets config->links. Does
 * nothing if another share lies within it or around it.
 */
bool links_replace_share(VmConfig *config, GError **error);

#endif
