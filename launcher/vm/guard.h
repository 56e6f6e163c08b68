/*
 * What a guest must leave alone, though it may lie in a writable share
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_GUARD_H
#define PERFVM_GUARD_H

#include "vm/config.h"

/* Whether @path, which has no link in it, is in a cache of perfvm's */
bool guard_is_in_cache(const char *path);

/* Each of these is the value of a property of the virtio-fs device. */
char *guard_list_protected(const VmConfig *config);
char *guard_list_pinned(const VmConfig *config);
/* NULL if the cache can't be written. */
char *guard_open_link_log(void);

#endif
