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
    char *symbols;      /* an ELF file with the kernel's symbols, or NULL */
    char *modules;      /* an image, or NULL if they are in the root */
    char *initramfs;
    char *root;
    char *snapshots;    /* this directory and the next may not exist yet */
    char *translations;
    char *build;        /* the build id of a release archive, or NULL */
    char *unlocked;     /* versions that differ from sources.lock, or NULL */
} Parts;

/* Finds each part, and has set-up fetch or build any that the cache lacks. */
bool parts_provide(Parts *parts, const VmConfig *config, GError **error);

/* setup.c */

/* Fills in the paths of @parts. A QEMU that it already has is kept. */
bool setup_provide(Parts *parts, const VmConfig *config, GError **error);

/* release.c */

/* Fills in @parts from the archive, but keeps parts->qemu if it is set. */
bool release_provide(Parts *parts, const VmConfig *config, GError **error);

/*
 * Returns false, with the error that @what @needs something the archive lacks.
 */
bool release_refuse(const char *what, const char *needs, GError **error);

#endif
