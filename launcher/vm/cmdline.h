/*
 * QEMU's command line
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_CMDLINE_H
#define PERFVM_CMDLINE_H

#include "vm/parts.h"

/* QEMU inherits a socket for each of these, from FIRST_SOCKET_FD upwards. */
typedef enum Socket {
    SOCKET_CHANNEL,
    SOCKET_CONSOLE,
    SOCKET_MONITOR,
    SOCKET_COUNT,
} Socket;

#define FIRST_SOCKET_FD 3

/* With --gdb, QEMU also inherits the socket that listens for the debugger. */
#define DEBUGGER_FD (FIRST_SOCKET_FD + SOCKET_COUNT)

/* The part of the command line that a snapshot of the guest depends on. */
GStrv cmdline_describe_machine(const VmConfig *config, const Parts *parts);

/* The files in which QEMU keeps translated code. Both are NULL, or neither. */
typedef struct Translations {
    char *machine, *program;
} Translations;

/*
 * Returns @machine plus the options that belong to this run alone. With
 * @resumes, QEMU waits for a snapshot to be loaded instead of booting.
 */
GStrv cmdline_complete(char **machine, const VmConfig *config,
                       const Translations *translations, bool resumes);

/* The whole command line of a run that uses nothing from the cache. */
GStrv cmdline_build(const VmConfig *config, const Parts *parts);

/* Returns @words as one line, quoted so that a shell splits it the same way. */
char *cmdline_quote(char **words);

#endif
