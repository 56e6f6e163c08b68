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
 * QEMU dies with this process, however that ends. It takes over @debugger, a
 * listening socket, unless that is -1.
 */
bool qemu_start(Emulator *qemu, char **command, int debugger, GError **error);

/* Reaps QEMU if it has ended. */
bool qemu_has_ended(Emulator *qemu);

/* Lets QEMU flush its logs and plugins, and kills it if it won't go. */
void qemu_stop(Emulator *qemu, Monitor *monitor);

#endif
