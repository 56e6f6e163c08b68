/*
 * The file that -o names
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_OUTPUT_H
#define PERFVM_OUTPUT_H

#include <glib.h>
#include <stdbool.h>

/*
 * An earlier file stays until the new one is whole, and passes on its mode.
 * Links are followed. A device or a FIFO is written to, and "-" is standard
 * output.
 */
bool output_write(const char *name, const char *text, GError **error);

#endif
