/*
 * The QEMU process
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_QEMU_H
#define PERFVM_QEMU_H

#include "vm/cmdline.h"
#include "vm/monitor.h"

typedef struct Emulator {
    GPid pid;                   /* 0 once it has been reaped */
    int wait_status;
    int sockets[SOCKET_COUNT];  /* our ends, non-blocking */
} Emulator;

/*
 * Starts QEMU, which is killed when this process ends for any reason. Takes
 * ownership of @debugger, a listening socket or -1.
 */
bool qemu_start(Emulator *qemu, char **command, int debugger, GError **error);

/* Reaps QEMU if it has ended. */
bool qemu_has_ended(Emulator *qemu);

/*
 * Asks QEMU to quit, so that it flushes its logs and plugins, and waits for it.
 * Kills it if it takes too long.
 */
void qemu_stop(Emulator *qemu, Monitor *monitor);

#endif
