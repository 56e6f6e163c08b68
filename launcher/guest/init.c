/*
 * The guest's first process: run one command for the launcher
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guest/init.h"

static Channel channel = { .fd = -1 };

/* The host ends the machine once it has read what is left to send. */
static void __attribute__((noreturn)) finish(void)
{
    for (;;) {
        struct pollfd fds[CHANNEL_POLL_COUNT];

        channel_prepare_poll(&channel, fds);
        poll(fds, CHANNEL_POLL_COUNT, -1);
        channel_transfer(&channel, fds);
    }
}

void fail(const char *format, ...)
{
    char message[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    if (channel.fd < 0) {
        fprintf(stderr, "\n" INIT_FAILURE_PREFIX "%s\n", message);
        for (;;) {
            pause();
        }
    }
    channel_send_text(&channel, FRAME_FAILURE, message);
    finish();
}

static char *payload_text(const Frame *frame)
{
    char *text = strndup((const char *)frame->payload, frame->length);

    if (!text) {
        fail("out of memory");
    }
    return text;
}

void string_list_append(StringList *list, char *text)
{
    list->items = reallocarray(list->items, list->count + 2, sizeof(char *));
    if (!list->items || !text) {
        fail("out of memory");
    }
    list->items[list->count++] = text;
    list->items[list->count] = NULL;
}

static void start(Command *command, uint32_t window_size)
{
    int fds[STANDARD_STREAMS];

    if (command->is_measured && strcmp(command->directory, FIXED_SHARE_PATH)) {
        /* The length of its name would show in the counts. */
        root_bind(command->directory, FIXED_SHARE_PATH);
        command->directory = FIXED_SHARE_PATH;
    }
    if (chdir(command->directory)) {
        fail("cannot enter %s: %s", command->directory, strerror(errno));
    }
    command_open_streams(command, &channel, fds);
    command_resize(command, window_size);
    command_start(command, fds);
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
    case FRAME_CLOCK:
        settimeofday(&(struct timeval) { .tv_sec = frame->value }, NULL);
        break;
    case FRAME_ENTROPY:
        system_add_entropy(frame->payload, frame->length);
        break;
    case FRAME_ROOT:
        root_enter(text);
        break;
    case FRAME_NETWORK:
        network_start();
        break;
    case FRAME_CONTROL:
        perf_open_control(&channel);
        break;
    case FRAME_SHARE:
        root_mount_share(frame->value, text);
        break;
    case FRAME_DIRECTORY:
        command->directory = text;
        break;
    case FRAME_MEASURE:
        command->is_measured = true;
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
    default:
        return false;
    }
    return true;
}

static void handle_frame(Command *command, const Frame *frame)
{
    static uint32_t window_size;

    /* Its texts are kept for good. */
    if (!command->pid && handle_request(command, frame, payload_text(frame))) {
        return;
    }
    switch (frame->type) {
    case FRAME_START:
        command->stream_kinds = frame->value;
        start(command, window_size);
        break;
    case FRAME_WINDOW_SIZE:
        window_size = frame->value;
        command_resize(command, window_size);
        break;
    case FRAME_SIGNAL:
        if (command->pid) {
            kill(-command->pid, frame->value);
        }
        channel_send(&channel, FRAME_SIGNALLED, frame->value);
        break;
    default:
        fail("unexpected frame %d from the host", frame->type);
    }
}

static void handle_frames(Command *command)
{
    Stream *input = &channel.streams[STDIN_FILENO];
    FrameResult result;
    Frame frame;

    while ((result = channel_receive(&channel, &frame)) == FRAME_COMPLETE) {
        handle_frame(command, &frame);
    }
    if (result == FRAME_INVALID) {
        fail("invalid frame from the host");
    }
    if (input->ended && !input->pending.length && input->fd >= 0) {
        command_end_input(command, input);
    }
}

/* Reap orphans too. Returns the command's status if it has ended, or -1. */
static int reap(const Command *command, int signals)
{
    struct signalfd_siginfo info;
    int status, result = -1;
    pid_t pid;

    (void)!read(signals, &info, sizeof(info));
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
        if (pid == command->pid) {
            result = command_status(status);
        }
    }
    return result;
}

static bool output_is_open(void)
{
    return channel.streams[STDOUT_FILENO].fd >= 0 ||
           channel.streams[STDERR_FILENO].fd >= 0;
}

static int serve(int signals)
{
    Command command = { .pty = -1 };
    const char *hint;
    int status = -1;

    while (status < 0 || output_is_open()) {
        struct pollfd fds[CHANNEL_POLL_COUNT + 1];

        channel_prepare_poll(&channel, fds);
        fds[CHANNEL_POLL_COUNT] = (struct pollfd) {
            status < 0 ? signals : -1, POLLIN
        };
        poll(fds, ARRAY_SIZE(fds), -1);
        channel_transfer(&channel, fds);
        handle_frames(&command);
        if (fds[CHANNEL_POLL_COUNT].revents) {
            status = reap(&command, signals);
            if (status >= 0) {
                /* What it left running would keep its output open. */
                kill(-1, SIGKILL);
                sync();
            }
        }
    }
    /* The last may be that of the "stop" that ended the command. */
    channel_drain(&channel, STREAM_ACK);
    /* The loader's statuses for a missing library and a missing version. */
    hint = status == 127 || status == 1 ? program_explain_failure(&command)
                                        : NULL;
    if (hint) {
        channel_send_text(&channel, FRAME_HINT, hint);
    }
    return status;
}

int open_child_signals(void)
{
    sigset_t set;
    int fd;

    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    sigprocmask(SIG_BLOCK, &set, NULL);
    fd = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
    if (fd < 0) {
        fail("the kernel needs CONFIG_SIGNALFD=y");
    }
    return fd;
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
    int signals, status;

    if (getpid() != 1) {
        root_run_perf(argc, argv);
    }
    occupy_standard_fds();
    system_start();
    perf_lift_limits();
    perf_hold_event();
    if (getenv("perfvm_console")) {
        serve_console();
    }
    signals = open_child_signals();
    channel_init(&channel, system_open_port(), false);
    system_mount_root();
    channel_send(&channel, FRAME_HELLO, 0);
    status = serve(signals);
    sync();
    channel_send(&channel, FRAME_EXIT, status);
    finish();
}
