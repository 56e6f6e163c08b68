/*
 * The guest's first process: run one command for the launcher
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "guest/command/command.h"
#include "guest/machine/machine.h"
#include "guest/measuring/measuring.h"
#include "guest/recordings/recordings.h"
#include "guest/streams/streams.h"

static char *payload_text(const Frame *frame)
{
    char *text = calloc(frame->length + 1, 1);

    if (!text) {
        fail("out of memory");
    }
    return memcpy(text, frame->payload, frame->length);
}

static void create_file(const char *path, const char *text)
{
    make_directories(strndupa(path, strrchr(path, '/') - path));
    try_write_file(path, text);
}

static void start_in_directory(Command *command)
{
    if (command->is_measured && !(command->measure_flags & MEASURE_IN_PLACE) &&
        strcmp(command->directory, FIXED_SHARE_PATH)) {
        /* The length of the directory's name would change the counts. */
        root_bind(command->directory, FIXED_SHARE_PATH);
        command->directory = FIXED_SHARE_PATH;
    }
    if (chdir(command->directory)) {
        fail("cannot enter %s: %s", command->directory, strerror(errno));
    }
    exit_status_watch_kernel_log();
    deadlock_watch(&command->pid, command->is_measured);
    command_start(command);
    /* Let the command unmount the share, which a migration needs. */
    (void)!chdir("/");
}

/* Returns false unless @frame is one of those that describe the run. */
static bool handle_request(Command *command, const Frame *frame, char *text)
{
    switch (frame->type) {
    case FRAME_MODULE:
        boot_modprobe(text);
        break;
    case FRAME_CALM_ENTROPY:
        entropy_delay_reseeding();
        break;
    case FRAME_ENTROPY:
        entropy_add(frame->payload, frame->length);
        break;
    case FRAME_ROOT:
        root_enter(frame->value, text);
        break;
    case FRAME_NETWORK:
        network_start();
        break;
    case FRAME_CONTROL:
        control_open();
        break;
    case FRAME_FILE:
        create_file(text, strchr(text, '\0') + 1);
        break;
    case FRAME_LINK:
        root_symlink(text, strchr(text, '\0') + 1);
        break;
    case FRAME_SHARE:
        root_mount_share(frame->value, text);
        break;
    case FRAME_DIRECTORY:
        command->directory = text;
        break;
    case FRAME_MEASURE:
        command->is_measured = true;
        command->measure_flags = frame->value;
        break;
    case FRAME_GROUP:
        command->gid = frame->value;
        break;
    case FRAME_USER:
        command->uid = frame->value;
        break;
    case FRAME_SETUP_ARGUMENT:
        string_list_append(&command->setup, text);
        break;
    case FRAME_ARGUMENT:
        string_list_append(&command->arguments, text);
        break;
    case FRAME_VARIABLE:
        string_list_append(&command->variables, text);
        break;
    case FRAME_INPUT_FILE:
        host_file_describe_input(frame);
        break;
    default:
        return false;
    }
    return true;
}

static void handle_frame(Command *command, const Frame *frame)
{
    /* The payload's copy is never freed, since @command may point to it. */
    if (!command->pid && handle_request(command, frame, payload_text(frame))) {
        return;
    }
    switch (frame->type) {
    case FRAME_START:
        command->stream_kinds = frame->value;
        start_in_directory(command);
        break;
    case FRAME_WINDOW_SIZE:
        command_resize(command, frame->value);
        break;
    case FRAME_SIGNAL:
        if (command->pid) {
            if (command->is_measured && frame->value == SIGKILL) {
                measure_kill(command->pid);
            } else {
                kill(-command->pid, frame->value);
            }
            command->was_signalled |= frame->value != 0;
        }
        host_send(FRAME_SIGNALLED, frame->value, NULL, 0);
        break;
    case FRAME_SET_CLOCK:
        clock_start(frame->value);
        break;
    case FRAME_TIME:
        clock_handle_answer(frame);
        break;
    case FRAME_INPUT:
        host_file_receive_input(frame);
        break;
    default:
        fail("unexpected frame %d from the host", frame->type);
    }
}

/*
 * Wait once for the host or a child, and handle what has happened. Returns the
 * command's wait status if the command has ended, or -1.
 */
static int handle_events(Command *command, int signals, int milliseconds)
{
    bool child_has_ended = host_poll(signals, milliseconds);
    Frame frame;

    while (host_receive(&frame)) {
        handle_frame(command, &frame);
    }
    return child_has_ended ? reap_children(command->pid, signals) : -1;
}

/*
 * A process that outlives the command may still be writing its output, as tee
 * does after "> >(tee log)".
 */
static void await_leftovers(Command *command, int signals)
{
    int64_t deadline = read_clock(CLOCK_MONOTONIC) + LEFTOVER_SECONDS * SECOND;

    while (!command->was_signalled && leftovers_exist()) {
        int64_t left = (deadline - read_clock(CLOCK_MONOTONIC)) / MILLISECOND;

        if (left <= 0) {
            leftovers_report();
            return;
        }
        handle_events(command, signals, left);
    }
}

/* Returns the command's wait status. */
static int supervise_command(Command *command, int signals)
{
    int status;

    do {
        status = handle_events(command, signals, clock_ask_if_due());
    } while (status < 0);
    control_close();
    await_leftovers(command, signals);
    /* A process that is still running would keep the output streams open. */
    kill(-1, SIGKILL);
    while (relay_has_open_output()) {
        handle_events(command, -1, -1);
    }
    return status;
}

/*
 * Without a console, the kernel starts init with no open files. Fill
 * descriptors 0 to 2, so that none of init's files is taken for a standard
 * stream.
 */
static void occupy_standard_fds(void)
{
    int fd;

    do {
        fd = open("/", O_RDONLY);
    } while (fd >= 0 && fd < STANDARD_STREAMS);
    close(fd);
}

/* Give a shell to a user who has started QEMU without the launcher. */
static void __attribute__((noreturn)) run_console_shell(void)
{
    boot_mount_disks();
    setenv("PATH", "/usr/sbin:/usr/bin", true);
    setenv("PS1", "perfvm# ", true);
    execl("/bin/bash", "bash", "--norc", "--noediting", NULL);
    fail("cannot run bash: %s", strerror(errno));
}

int main(int argc, char **argv)
{
    Command command = { .pty = -1 };
    int signals, wait_status;

    if (argc == 3 && !strcmp(argv[1], PREPARE_READER_OPTION)) {
        reader_prepare(argv[2]);
    }
    if (getpid() != 1) {
        root_run_perf(argc, argv);
    }
    occupy_standard_fds();
    boot_start();
    network_start_loopback();
    perf_lift_limits();
    perf_hold_event();
    if (getenv("perfvm_console")) {
        run_console_shell();
    }
    signals = open_child_signals();
    host_connect(boot_open_port());
    boot_mount_disks();
    host_send(FRAME_HELLO, 0, NULL, 0);
    wait_status = supervise_command(&command, signals);
    symbol_files_save();
    sync();
    host_file_report_offset();
    host_send(FRAME_EXIT, exit_status_explain(&command, wait_status), NULL, 0);
    host_await_shutdown();
}
