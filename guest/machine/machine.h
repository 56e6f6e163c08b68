/*
 * Set the guest up: drivers, file systems, the network and the clock
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_GUEST_MACHINE_H
#define PERFVM_GUEST_MACHINE_H

#include "guest/util/util.h"

#define HOST_NAME "perfvm"

/* Load the boot modules, and mount the kernel's own file systems. */
void boot_start(void);
/* Returns the virtio-serial port that leads to the launcher. */
int boot_open_port(void);
/* Mount the disks that hold /usr and the kernel's modules. */
void boot_mount_disks(void);
void boot_modprobe(const char *module);
/* Fail, and name the kernel's @option, unless sysfs has @directory. */
void boot_require_driver(const char *directory, const char *option);
void boot_await_device(const char *device);

/* For perfvm stat, before the snapshot: put off the kernel's next reseeding. */
void entropy_delay_reseeding(void);
void entropy_add(const void *bytes, size_t length);

/* The arguments are the value and the payload of FRAME_ROOT. */
void root_enter(uint32_t value, const char *device);
/* The arguments are the value and the payload of FRAME_SHARE. */
void root_mount_share(uint32_t value, char *path);
extern StringList root_writable_shares;
/* Whether the host keeps what is written to @path. */
bool root_is_shared(const char *path);
/*
 * A prefix for paths, under which the root has only the files that this run has
 * written. It is empty unless the root is an overlay.
 */
extern char root_upper_layer[];
void root_symlink(const char *path, const char *target);
void root_bind(const char *source, const char *target);
/* With --root, init's binary is also the "perf" on PATH, and runs ours. */
__attribute__((noreturn)) void root_run_perf(int argc, char **argv);

void network_start_loopback(void);
/* Add HOST_NAME to the /etc/hosts of a user's root. Our own root has it. */
void network_add_own_name(void);
void network_start(void);

void clock_start(bool run_repeats);
void clock_handle_answer(const Frame *frame);
/* Returns the milliseconds until the host is to be asked again, or -1. */
int clock_ask_if_due(void);
bool clock_is_repeatable(void);

/* Call this before the command starts, and has its @pid. */
void deadlock_watch(const pid_t *pid, bool pid_is_supervisor);

typedef struct Thread {
    pid_t pid, tid;
} Thread;

/*
 * Names the system call of a sleeping thread, if it has no timeout and waits
 * for nothing outside the command. Otherwise returns NULL.
 */
const char *waits_name_endless(const Thread *thread);
/* Whether a file, or a timer, might interrupt such a wait. */
bool waits_have_async_files(const Thread *thread);
bool waits_have_timer(void);

void perf_lift_limits(void);
void perf_write_config(void);
void perf_hold_event(void);

#endif
