/*
 * List the host files that a guest must not change, even in a writable share
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_GUARD_H
#define PERFVM_GUARD_H

#include "vm/config.h"

/*
 * Whether @path, which must be free of links, lies in one of perfvm's caches.
 */
bool guard_is_in_cache(const char *path);

/* These return the virtio-fs device's "protect" and "pin" properties. */
char *guard_list_protected(const VmConfig *config);
char *guard_list_pinned(const VmConfig *config);
/* Creates the file for "link-log", and returns its path, or NULL on failure. */
char *guard_open_link_log(void);

#endif
