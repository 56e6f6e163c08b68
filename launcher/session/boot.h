/*
 * Bring a guest to the point where it runs the command
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_BOOT_H
#define PERFVM_BOOT_H

#include "session/lockstep.h"
#include "session/schedule.h"
#include "session/watchdog.h"
#include "vm/snapshot.h"

/*
 * Each state is named for what the launcher is waiting for. An ordinary machine
 * is saved before its clock is set:
 *
 *   KERNEL -> [MODULES -> SAVING] -> CLOCK -> UP
 *                        LOADING --> CLOCK -> UP
 *
 * A repeatable machine is saved while it waits to be told the time:
 *
 *   KERNEL -> CLOCK -> [SAVING] -> SCHEDULE -> ENTROPY -> UP, or RESTART
 *                       LOADING -> SCHEDULE -> ENTROPY -> UP
 *
 * The states in brackets are passed only if a snapshot is to be made.
 */
typedef enum BootState {
    BOOT_KERNEL,    /* the kernel boots, until init says hello */
    BOOT_MODULES,   /* init loads the kernel modules */
    BOOT_SAVING,    /* QEMU writes the snapshot */
    BOOT_LOADING,   /* QEMU reads the snapshot */
    BOOT_CLOCK,     /* init asks for the time */
    BOOT_SCHEDULE,  /* QEMU restarts the schedule with this run's seed */
    BOOT_ENTROPY,   /* init takes the entropy and the date */

    /* The boot is over in each of the remaining states. */
    BOOT_UP,        /* init has been sent the command */
    BOOT_RESTART,   /* a new QEMU must resume from the snapshot just saved */
    BOOT_FAILED,
} BootState;

typedef struct Boot {
    /* The session sets these before boot_prepare(). */
    const SessionConfig *config;
    const Parts *parts;
    Outcome *outcome;
    Channel *channel;
    Lockstep *lockstep;
    Schedule *schedule;
    Monitor *monitor;
    const Console *console;
    LoopFn *on_over;
    void *opaque;

    BootState state;
    Snapshot snapshot;
    Watchdog watchdog;
    Timer watchdog_timer;
} Boot;

/* Looks for a snapshot, and returns the command line to start QEMU with. */
GStrv boot_prepare(Boot *boot);
void boot_start(Boot *boot, GPid qemu);

/* Call this once QEMU has ended. It leaves the state as it is. */
void boot_stop(Boot *boot);

/* These return false if init may not send the frame in the current state. */
bool boot_handle_hello(Boot *boot);
bool boot_handle_repeatable_time_request(Boot *boot);

/* Init has answered a FRAME_SIGNAL, and so has handled all earlier frames. */
void boot_handle_answer(Boot *boot);

/* An ordinary machine has been told the time often enough to set its clock. */
void boot_handle_clock_set(Boot *boot);

#endif
