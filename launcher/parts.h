/*
 * The files that a virtual machine is made of
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_PARTS_H
#define PERFVM_PARTS_H

#include "options.h"

typedef struct Parts {
    char *qemu;
    bool qemu_is_ours;
    char *firmware;     /* a directory */
    char *kernel;
    char *initramfs;
    char *root;
    char *share;        /* the current directory */
} Parts;

/* Fetches and builds what the cache lacks. Exits on an error. */
void parts_provide(Parts *parts, const Options *options);

#endif
