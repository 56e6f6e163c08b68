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

#include "guest/init.h"

static char *payload_text(const Frame *frame)
{
    char *text = calloc(frame->length + 1, 1);

    if (!text) {
        fail("out of memory");
    }
    return memcpy(text, frame->payload, frame->length);
}

static void start(Command *command)
{
    if (command->is_measured && !(command->measure_flags & MEASURE_IN_PLACE) &&
        strcmp(command->directory, FIXED_SHARE_PATH)) {
        /* The length of its name would show in the counts. */
        root_bind(command->directory, FIXED_SHARE_PATH);
        command->directory = FIXED_SHARE_PATH;
    }
    if (chdir(command->directory)) {
        fail("cannot enter %s: %s", command->directory, strerror(errno));
    }
    causes_watch();
    command_start(command);
    /* Let the command unmount the share, which a migration needs. */
    (void)!chdir("/");
}

/* Returns false if the frame is no part of the request. */
static bool handle_request(Command *command, const Frame *frame, char *text)
{
    switch (frame->type) {
    case FRAME_MODULE:
        system_modprobe(text);
        break;
    case FRAME_CALM_ENTROPY:
        system_calm_entropy();
        break;
    case FRAME_ENTROPY:
        system_add_entropy(frame->payload, frame->length);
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
    case FRAME_LINK:
        root_link(text, strchr(text, '\0') + 1);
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
    /* Its texts are kept for good. */
    if (!command->pid && handle_request(command, frame, payload_text(frame))) {
        return;
    }
    switch (frame->type) {
    case FRAME_START:
        command->stream_kinds = frame->value;
        start(command);
        break;
    case FRAME_WINDOW_SIZE:
        command_resize(command, frame->value);
        break;
    case FRAME_SIGNAL:
        if (command->pid) {
            kill(-command->pid, frame->value);
            command->was_signalled |= frame->value != 0;
        }
        link_send(FRAME_SIGNALLED, frame->value, NULL, 0);
        break;
    case FRAME_SET_CLOCK:
        clock_start(frame->value);
        break;
    case FRAME_TIME:
        clock_take_answer(frame);
        break;
    case FRAME_INPUT:
        host_file_take_input(frame);
        break;
    default:
        fail("unexpected frame %d from the host", frame->type);
    }
}

/* Returns the command's wait status if it has ended meanwhile, or -1. */
static int serve(Command *command, int signals, int milliseconds)
{
    bool child_has_ended = link_wait(signals, milliseconds);
    Frame frame;

    while (link_receive(&frame)) {
        handle_frame(command, &frame);
    }
    return child_has_ended ? reap_children(command->pid, signals) : -1;
}

/* One may still be writing, as after "> >(tee log)". */
static void await_leftovers(Command *command, int signals)
{
    int64_t deadline = milliseconds_now() + LEFTOVER_SECONDS * 1000;

    while (!command->was_signalled && leftovers_exist()) {
        int64_t left = deadline - milliseconds_now();

        if (left <= 0) {
            leftovers_name();
            return;
        }
        serve(command, signals, left);
    }
}

/* Returns the command's wait status. */
static int see_through(Command *command, int signals)
{
    int status;

    do {
        status = serve(command, signals, clock_ask_if_due());
    } while (status < 0);
    control_close();
    await_leftovers(command, signals);
    /* What is still running would keep the command's output open. */
    kill(-1, SIGKILL);
    while (relay_has_open_output()) {
        serve(command, -1, -1);
    }
    return status;
}

/* Without a console the kernel opens nothing, and ours would take 0 to 2. */
static void occupy_standard_fds(void)
{
    int fd;

    do {
        fd = open("/", O_RDONLY);
    } while (fd >= 0 && fd < STANDARD_STREAMS);
    close(fd);
}

/* For a QEMU that was started without the launcher. */
static void __attribute__((noreturn)) serve_console(void)
{
    system_mount_root();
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
    system_start();
    network_start_loopback();
    perf_lift_limits();
    perf_hold_event();
    if (getenv("perfvm_console")) {
        serve_console();
    }
    signals = open_child_signals();
    link_open(system_open_port());
    system_mount_root();
    link_send(FRAME_HELLO, 0, NULL, 0);
    wait_status = see_through(&command, signals);
    companions_save();
    sync();
    host_file_report_offset();
    link_send(FRAME_EXIT, causes_report(&command, wait_status), NULL, 0);
    link_finish();
}
