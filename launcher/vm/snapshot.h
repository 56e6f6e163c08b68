/*
 * Save a booted guest in the cache, and resume it in later runs
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_SNAPSHOT_H
#define PERFVM_SNAPSHOT_H

#include "util/loop.h"
#include "vm/cmdline.h"
#include "vm/monitor.h"
#include "vm/parts.h"

typedef struct Snapshot {
    enum {
        SNAPSHOT_UNUSED,
        SNAPSHOT_MISSING,   /* boot, and then save one */
        SNAPSHOT_PRESENT,
    } state;
    char *path;
    int fd;
    /* A run that boots has none, since it runs other code than later ones. */
    Translations translations;
    Monitor *monitor;
    bool is_migrating;
    /* Called when the guest runs after a save or load. */
    LoopFn *on_running;
    void *opaque;
} Snapshot;

/* Looks for the snapshot of the machine that @command describes. */
void snapshot_find(Snapshot *snapshot, const VmConfig *config,
                   const Parts *parts, char **command, const char *program,
                   LoopFn *on_running, void *opaque);
void snapshot_free(Snapshot *snapshot);

/* Loading needs a QEMU with "-incoming defer". A failure to save is silent. */
void snapshot_load(Snapshot *snapshot, Monitor *monitor);
void snapshot_save(Snapshot *snapshot, Monitor *monitor);

/* Call this with the status in each MIGRATION event. */
void snapshot_handle_status(Snapshot *snapshot, const char *status);

/*
 * Whether the file is unchanged since it was saved. QEMU doesn't check: it
 * would load damaged memory, and run the guest on it.
 */
bool snapshot_is_intact(const Snapshot *snapshot);
void snapshot_discard(Snapshot *snapshot);

#endif
