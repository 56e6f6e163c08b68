/*
 * The user's terminal
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_TERMINAL_H
#define PERFVM_TERMINAL_H

#include <stdbool.h>
#include <stdint.h>

/* Returns a new descriptor for the standard stream @fd. */
int terminal_duplicate(int fd);

/* Returns the terminal's size, packed as FRAME_WINDOW_SIZE's value. */
uint32_t terminal_size(void);

/* Whether reading standard input would stop this process. */
bool terminal_is_in_background(void);

/*
 * Makes the terminal raw, if it is both stdin and stdout and we are in the
 * foreground.
 */
void terminal_take(void);
void terminal_restore(void);
bool terminal_is_raw(void);

#endif
