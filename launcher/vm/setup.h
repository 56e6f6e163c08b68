/*
 * Run set-up (provision/make-parts), unless its cached answer is still valid
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_SETUP_H
#define PERFVM_SETUP_H

#include "vm/config.h"

/* Returns set-up's answer, which setup_find_part() reads. */
GKeyFile *setup_run(const VmConfig *config, bool with_qemu, GError **error);

/* The path of a part, or NULL if there is none. */
char *setup_find_part(GKeyFile *answer, const char *part);

#endif
