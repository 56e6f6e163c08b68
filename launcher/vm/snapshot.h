/*
 * Resume a guest that has booted before
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_SNAPSHOT_H
#define PERFVM_SNAPSHOT_H

#include "util/loop.h"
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
    /* For QEMU's translations, if the run will be like later ones; or NULL */
    char *translations;
    Monitor *monitor;
    bool is_migrating;
    LoopFn *on_running;     /* once the save or the load is over */
    void *opaque;
} Snapshot;

/* Looks for the snapshot of the machine that @command describes. */
void snapshot_find(Snapshot *snapshot, const VmConfig *config,
                   const Parts *parts, char **command, LoopFn *on_running,
                   void *opaque);
void snapshot_free(Snapshot *snapshot);

/* Loading needs a QEMU with "-incoming defer". A failure to save is silent. */
void snapshot_load(Snapshot *snapshot, Monitor *monitor);
void snapshot_save(Snapshot *snapshot, Monitor *monitor);

/* Call this with the status in each MIGRATION event. */
void snapshot_handle_status(Snapshot *snapshot, const char *status);

/* QEMU would load a state with damaged memory, and the guest run on it. */
bool snapshot_is_intact(const Snapshot *snapshot);
void snapshot_discard(Snapshot *snapshot);

#endif
