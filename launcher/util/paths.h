/*
 * Where perfvm's own files are
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_PATHS_H
#define PERFVM_PATHS_H

#include <stdbool.h>

/* The top of the unpacked archive that we run from, or NULL. */
const char *release_directory(void);

/* Of the running launcher. */
char *own_path(void);

/* @name is from the top of the checkout, or of an installed perfvm's data. */
char *data_path(const char *name);

/* Both are absolute, with no dots. A directory is within itself. */
bool path_is_within(const char *path, const char *directory);

#endif
