/*
 * Name what the cache keeps of a kind of machine
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_CACHE_KEYS_H
#define PERFVM_CACHE_KEYS_H

#include "vm/parts.h"

/* Each returns a path, for the machine that @command describes. */
char *key_of_snapshot(const VmConfig *config, const Parts *parts,
                      char **command);
char *key_of_translations(const VmConfig *config, const Parts *parts,
                          char **command);

#endif
