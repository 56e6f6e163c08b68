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

/* The path by which the running launcher can be started again. */
char *own_path(void);

/* The path of @name in the checkout, or among an installed perfvm's data. */
char *data_path(const char *name);

/* Both paths must be canonical. A directory counts as within itself. */
bool path_is_within(const char *path, const char *directory);

#endif
