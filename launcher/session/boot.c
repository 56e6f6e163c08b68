/*
 * Bring a guest to the point where it runs the command
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <unistd.h>

#include "session/boot.h"
#include "session/request.h"
#include "util/report.h"
#include "vm/cmdline.h"

static void end_boot(Boot *boot, BootState state)
{
    boot->state = state;
    boot_stop(boot);
    boot->on_over(boot->opaque);
}

static void fail_boot(Boot *boot, int status, const char *failure)
{
    outcome_set(boot->outcome, status, failure);
    end_boot(boot, BOOT_FAILED);
}

/* Signal 0 does nothing, but init answers it after all earlier frames. */
static void await_answer(Boot *boot, BootState state)
{
    boot->state = state;
    channel_send(boot->channel, FRAME_SIGNAL, 0);
}

static void set_clock(Boot *boot)
{
    boot->state = BOOT_CLOCK;
    channel_send(boot->channel, FRAME_SET_CLOCK,
                 boot->config->vm.is_repeatable);
}

static void send_request(Boot *boot)
{
    request_send(boot->channel, boot->config, boot->parts);
    end_boot(boot, BOOT_UP);
    if (boot->config->is_shell && isatty(STDIN_FILENO)) {
        lockstep_break(boot->lockstep, "it takes input from the terminal");
    }
}

/*
 * The kernel mixes the time into its entropy. The request is held back until
 * init has taken the entropy, so that its length can't affect that time.
 */
static void on_schedule_started(void *opaque, int64_t date, const char *failure)
{
    Boot *boot = opaque;
    TimeReading reading = { .host = GINT64_TO_LE(date) };

    if (failure) {
        fail_boot(boot, STATUS_QEMU_FAILED, failure);
        return;
    }
    request_send_entropy(boot->channel, boot->config);
    frame_push(&boot->channel->outgoing, FRAME_TIME, 0, &reading,
               sizeof(reading));
    await_answer(boot, BOOT_ENTROPY);
    boot->lockstep->is_paused = false;
}

/*
 * A snapshot lacks the state of the cache and branch model. To count as later
 * runs will, the run that saved it must resume from it too. That is not done
 * with --qmp, since a new QEMU would disconnect the user's client.
 */
static bool must_restart(const Boot *boot)
{
    return boot->snapshot.state == SNAPSHOT_MISSING && !boot->config->vm.qmp &&
           !access(boot->snapshot.path, F_OK);
}

/* The guest runs on from the point at which snapshots are taken. */
static void leave_snapshot_point(void *opaque)
{
    Boot *boot = opaque;

    if (!boot->config->vm.is_repeatable) {
        set_clock(boot);
    } else if (must_restart(boot)) {
        end_boot(boot, BOOT_RESTART);
    } else {
        boot->state = BOOT_SCHEDULE;
        /* A resumed guest asked for the time in an earlier run. */
        boot->lockstep->owes_answer = true;
        schedule_start(boot->schedule, on_schedule_started, boot);
    }
}

/* A kernel that has warned is not saved: later runs would miss the warning. */
static void reach_snapshot_point(Boot *boot)
{
    if (boot->snapshot.state == SNAPSHOT_MISSING && !*boot->console->warning) {
        boot->state = BOOT_SAVING;
        snapshot_save(&boot->snapshot, boot->monitor);
    } else {
        leave_snapshot_point(boot);
    }
}

bool boot_handle_hello(Boot *boot)
{
    const VmConfig *vm = &boot->config->vm;

    if (boot->state != BOOT_KERNEL) {
        return false;
    }
    timer_stop(&boot->watchdog_timer);
    request_send_modules(boot->channel, boot->config, boot->parts);
    if (boot->snapshot.state == SNAPSHOT_MISSING && !vm->is_repeatable) {
        await_answer(boot, BOOT_MODULES);
    } else {
        set_clock(boot);
    }
    return true;
}

void boot_handle_answer(Boot *boot)
{
    if (boot->state == BOOT_MODULES) {
        reach_snapshot_point(boot);
    } else if (boot->state == BOOT_ENTROPY) {
        send_request(boot);
    }
}

bool boot_handle_repeatable_time_request(Boot *boot)
{
    if (boot->state != BOOT_CLOCK) {
        return false;
    }
    boot->lockstep->is_paused = true;
    reach_snapshot_point(boot);
    return true;
}

void boot_handle_clock_set(Boot *boot)
{
    if (boot->state == BOOT_CLOCK) {
        request_send_entropy(boot->channel, boot->config);
        send_request(boot);
    }
}

static void check_for_hang(void *opaque)
{
    Boot *boot = opaque;
    const char *hang = watchdog_sample(&boot->watchdog);

    if (hang) {
        fail_boot(boot, STATUS_GUEST_DIED, hang);
    } else {
        timer_start(&boot->watchdog_timer, WATCHDOG_INTERVAL_US, check_for_hang,
                    boot);
    }
}

GStrv boot_prepare(Boot *boot)
{
    const VmConfig *vm = &boot->config->vm;
    g_auto(GStrv) machine = cmdline_describe_machine(vm, boot->parts);
    Snapshot *snapshot = &boot->snapshot;

    snapshot_find(snapshot, vm, boot->parts, machine,
                  boot->config->command[0] ?: "", leave_snapshot_point, boot);
    return cmdline_complete(machine, vm, &snapshot->translations,
                            snapshot->state == SNAPSHOT_PRESENT);
}

void boot_start(Boot *boot, GPid qemu)
{
    if (boot->config->boot_limit) {
        boot->watchdog = (Watchdog) { qemu, boot->config->boot_limit };
        timer_start(&boot->watchdog_timer, WATCHDOG_INTERVAL_US, check_for_hang,
                    boot);
    }
    if (vm_has_qemu_option(&boot->config->vm, "incoming")) {
        /* A migrated guest got its command from another launcher. */
        end_boot(boot, BOOT_UP);
    } else if (boot->snapshot.state != SNAPSHOT_PRESENT) {
        boot->state = BOOT_KERNEL;
    } else if (snapshot_is_intact(&boot->snapshot)) {
        boot->state = BOOT_LOADING;
        boot->lockstep->is_paused = true;
        snapshot_load(&boot->snapshot, boot->monitor);
    } else {
        end_boot(boot, BOOT_FAILED);
    }
}

void boot_stop(Boot *boot)
{
    timer_stop(&boot->watchdog_timer);
}
