/*
 * Recognize code that a program has copied out of a file
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_COPIES_H
#define PERFVM_COPIES_H

/* For the end of the run: gives such blocks the names of their originals. */
void copies_name(void);

#endif
