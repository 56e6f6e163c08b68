/*
 * The files that a virtual machine is made of
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_PARTS_H
#define PERFVM_PARTS_H

#include "vm/config.h"

typedef struct Parts {
    char *qemu;
    bool qemu_is_ours;
    char *firmware;     /* a directory */
    char *model;        /* the plugin, or NULL */
    char *kernel;
    bool kernel_is_elf;
    char *symbols;      /* the kernel's, or NULL */
    char *modules;      /* an image, or NULL if they are in the root */
    char *initramfs;
    char *root;
    char *snapshots;    /* two directories, which may not exist yet */
    char *translations;
    char *build;        /* what tells release archives apart, or NULL */
    char *unlocked;     /* versions that aren't those of the lock, or NULL */
} Parts;

/* Fetches and builds what the cache lacks. */
bool parts_provide(Parts *parts, const VmConfig *config, GError **error);

#endif
