/*
 * Find the cache, and prune the files that the launcher keeps in it
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_CACHE_H
#define PERFVM_CACHE_H

#include <glib.h>

/* The absolute path of @name in the cache, or of the cache if @name is NULL. */
char *cache_path(const char *name);

/* Where the cache is when PERFVM_CACHE_DIR is not set. */
char *cache_usual_directory(void);

/* Remove the least recently used files from the directory that holds @path. */
void cache_prune_beside(const char *path);

#endif
