/*
 * Start a repeatable run later than the file times that earlier runs stored
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_STORED_DATES_H
#define PERFVM_STORED_DATES_H

#include "vm/config.h"

/*
 * Notes that a guest stored the time @date, in seconds since 1970, in
 * @directory. The directory's name is percent-encoded.
 */
void dates_note(const char *directory, int64_t date);

/*
 * Returns a date later than every time stored in the machine's shares, and sets
 * @directory to where the latest is. Returns 0 if the usual date will do.
 */
int64_t dates_find_start(const VmConfig *config, char **directory);

#endif
