/*
 * What the guest sees of the host's files, and as whom
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_SHARES_H
#define PERFVM_SHARES_H

#include "cli/options.h"

/* These exit on an error. The root comes before the shares. */
void shares_set_root(Options *options, const char *root);
void shares_set_user(Options *options, const char *user);
void shares_add_current_directory(Options *options);
void shares_add_specified(Options *options, const char *specification);

#endif
