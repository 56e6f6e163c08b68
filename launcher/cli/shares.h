/*
 * What the guest sees of the host's files, and as whom
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_SHARES_H
#define PERFVM_SHARES_H

#include "session/config.h"

/* These exit on an error. The root comes before the shares. */
void shares_set_root(VmConfig *config, const char *root);
void shares_set_user(VmConfig *config, const char *user);
void shares_add_current_directory(VmConfig *config);
void shares_add_specified(VmConfig *config, const char *specification);

/* Finds the command on the user's PATH, and lets it reach what .. names. */
void shares_follow_command(SessionConfig *config);

#endif
