/*
 * The cache, which set-up fills
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_CACHE_H
#define PERFVM_CACHE_H

#include <glib.h>

/* The absolute path of @name in it, or with NULL its own. */
char *cache_path(const char *name);

/* Where it is unless PERFVM_CACHE_DIR moves it */
char *cache_usual_directory(void);

/* Removes those files in the directory of @path that were used least lately. */
void cache_prune_beside(const char *path);

#endif
