/*
 * --root, --share and --user: what the guest sees of the host, and as whom
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_SHARES_H
#define PERFVM_SHARES_H

#include "session/config.h"

/* These exit on an error. Set the root before adding any share. */
void shares_set_root(VmConfig *config, const char *root);
void shares_set_user(VmConfig *config, const char *user);
void shares_add_current_directory(VmConfig *config);
void shares_add_specified(VmConfig *config, const char *specification);

/*
 * Looks the command up on the user's PATH, and decides whether the current
 * directory must keep its host path so that ".." works.
 */
void shares_follow_command(SessionConfig *config);

#endif
