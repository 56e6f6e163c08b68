/*
 * End a command with an error
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_DIE_H
#define PERFVM_DIE_H

#include <glib.h>
#include <stdbool.h>

/* Reports a usage or set-up error, and exits. */
G_NORETURN void die(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Reports an error of any domain, and exits with the status that suits it. */
G_NORETURN void die_of(const GError *error);

/* Calls die_of() if @ok is false. The call that yields @ok may set *@error. */
void die_unless(bool ok, GError **error);

#endif
