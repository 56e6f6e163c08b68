/*
 * Compute the names under which a machine's snapshot and translations are
 * cached
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_CACHE_KEYS_H
#define PERFVM_CACHE_KEYS_H

#include "vm/parts.h"

/*
 * Each returns a path in the cache. @command is the result of
 * cmdline_describe_machine().
 */
char *key_of_snapshot(const VmConfig *config, const Parts *parts,
                      char **command);
char *key_of_translations(const VmConfig *config, const Parts *parts,
                          char **command);

/* The translations of @program, on the machine whose own are in @machines. */
char *key_of_program(const VmConfig *config, const char *machines,
                     const char *program);

#endif
