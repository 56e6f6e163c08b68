/*
 * Call set-up, unless what it said last time still holds
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_SETUP_H
#define PERFVM_SETUP_H

#include "vm/config.h"

/* Returns its answer, for setup_find_part(). */
GKeyFile *setup_run(const VmConfig *config, bool with_qemu, GError **error);

/* The path of a part, or NULL if there is none. */
char *setup_find_part(GKeyFile *answer, const char *part);

#endif
