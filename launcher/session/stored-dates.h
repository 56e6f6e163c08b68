/*
 * Where repeatable runs have stored the times of their files
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_STORED_DATES_H
#define PERFVM_STORED_DATES_H

#include "vm/config.h"

/* @directory has %XX for some of its bytes. @date is in seconds since 1970. */
void dates_note(const char *directory, int64_t date);

/*
 * A date that is later than all that is stored in these shares, and one of the
 * places for the user to see. Returns 0 if the usual date will do.
 */
int64_t dates_find_start(const VmConfig *config, char **directory);

#endif
