/*
 * The user's terminal
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_TERMINAL_H
#define PERFVM_TERMINAL_H

#include <stdbool.h>
#include <stdint.h>

/* A descriptor of our own for a standard stream. */
int terminal_duplicate(int fd);

/* As FRAME_WINDOW_SIZE has it. */
uint32_t terminal_size(void);

/* Whether reading standard input would stop this process. */
bool terminal_is_in_background(void);

/* Make it raw, if it is both input and output and ours to change. */
void terminal_take(void);
void terminal_restore(void);
bool terminal_is_raw(void);

#endif
