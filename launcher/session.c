/*
 * One run of a virtual machine, from boot to exit status
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "console.h"
#include "control.h"
#include "debugger.h"
#include "qemu.h"
#include "remote.h"
#include "report.h"
#include "request.h"
#include "session.h"
#include "signals.h"
#include "snapshot.h"
#include "terminal.h"
#include "watchdog.h"

/* For init to answer a signal, or to sync the share after a timeout. */
#define ANSWER_GRACE_US (10 * G_USEC_PER_SEC)

/* For a dying kernel to finish its report. */
#define DEATH_GRACE_US (2 * G_USEC_PER_SEC)

/* No signal tells a running job that it is now in the foreground. */
#define FOREGROUND_POLL_US (G_USEC_PER_SEC / 5)

typedef enum Timer {
    TIMER_TIMEOUT,
    TIMER_ANSWER,
    TIMER_WATCHDOG,
    TIMER_FOREGROUND,
    TIMER_END,
    TIMER_COUNT,
} Timer;

enum {
    POLL_SIGNALS = CHANNEL_POLL_COUNT,
    POLL_CONSOLE,
    POLL_MONITOR,
    POLL_CONTROL,
    POLL_REMOTE = POLL_CONTROL + CONTROL_POLL_COUNT,
    POLL_COUNT = POLL_REMOTE + REMOTE_POLL_COUNT,
};

typedef struct Session {
    const Options *options;
    const Parts *parts;
    Emulator qemu;
    Channel channel;
    Console console;
    Monitor monitor;
    Control control;
    Remote remote;
    Snapshot snapshot;
    Watchdog watchdog;
    int signal_fd;
    int64_t timers[TIMER_COUNT];    /* when each is due; 0 if it is off */
    int unanswered_signal;
    bool guest_has_greeted;
    bool saves_when_idle;
    bool guest_is_up;
    bool guest_is_done;
    bool interrupted;   /* don't wait for a reader of the last output */
    int status;         /* -1 until it is known */
    char *failure;
    char *hint;
} Session;

static void start_timer(Session *s, Timer timer, int64_t microseconds)
{
    if (!s->timers[timer]) {
        s->timers[timer] = g_get_monotonic_time() + microseconds;
    }
}

/* The first cause stands: a timeout isn't renamed by the kill that follows. */
static void set_outcome(Session *s, int status, const char *failure)
{
    if (s->status < 0) {
        s->status = status;
        s->failure = g_strdup(failure);
    }
}

static void end(Session *s, int status, const char *failure)
{
    set_outcome(s, status, failure);
    s->guest_is_done = true;
}

static void follow_terminal(Session *s)
{
    bool in_background = terminal_is_in_background();

    s->channel.streams[STDIN_FILENO].paused = in_background;
    if (in_background) {
        start_timer(s, TIMER_FOREGROUND, FOREGROUND_POLL_US);
    } else if (!s->options->is_stat) {
        terminal_take();
    }
}

static void mark_guest_up(Session *s)
{
    s->guest_has_greeted = s->guest_is_up = true;
    s->timers[TIMER_WATCHDOG] = 0;
    follow_terminal(s);
}

static void start_command(Session *s)
{
    request_send(&s->channel, s->options, s->parts);
    mark_guest_up(s);
}

static void handle_hello(Session *s)
{
    s->guest_has_greeted = true;
    s->timers[TIMER_WATCHDOG] = 0;
    request_send_modules(&s->channel, s->options);
    if (s->snapshot.state == SNAPSHOT_MISSING) {
        /* The answer tells that the modules are loaded. */
        channel_send(&s->channel, FRAME_SIGNAL, 0);
        s->saves_when_idle = true;
    } else {
        start_command(s);
    }
}

static void handle_answer(Session *s)
{
    s->timers[TIMER_ANSWER] = 0;
    if (!s->saves_when_idle) {
        return;
    }
    s->saves_when_idle = false;
    /* A later run would miss the warning. */
    if (*s->console.warning) {
        start_command(s);
    } else {
        snapshot_save(&s->snapshot, &s->monitor);
    }
}

static void forward_signal(Session *s, int sent, int received)
{
    channel_send(&s->channel, FRAME_SIGNAL, sent);
    s->unanswered_signal = received;
    start_timer(s, TIMER_ANSWER, ANSWER_GRACE_US);
}

static char *printable_text(const Frame *frame)
{
    char *text = g_strndup((char *)frame->payload,
                           MIN(frame->length, CONSOLE_LINE_LENGTH));

    for (char *c = text; *c; c++) {
        *c = g_ascii_isprint(*c) ? *c : '?';
    }
    return text;
}

/* Returns false if the frame breaks the protocol. */
static bool handle_frame(Session *s, const Frame *frame)
{
    g_autofree char *text = printable_text(frame);

    switch (frame->type) {
    case FRAME_HELLO:
        if (s->guest_has_greeted) {
            return false;
        }
        handle_hello(s);
        return true;
    case FRAME_SIGNALLED:
        handle_answer(s);
        return true;
    case FRAME_HINT:
        g_free(s->hint);
        s->hint = g_steal_pointer(&text);
        return true;
    case FRAME_EXIT:
        if (frame->value > UINT8_MAX) {
            return false;
        }
        end(s, frame->value, NULL);
        return true;
    case FRAME_FAILURE:
        end(s, STATUS_GUEST_DIED, text);
        return true;
    default:
        return false;
    }
}

static void handle_frames(Session *s)
{
    while (!s->guest_is_done) {
        Frame frame;
        FrameResult result = channel_receive(&s->channel, &frame);

        if (result == FRAME_INCOMPLETE) {
            break;
        }
        if (result == FRAME_INVALID || !handle_frame(s, &frame)) {
            end(s, STATUS_GUEST_DIED, "the guest sent an invalid message");
        }
    }
}

/* Returns false if there was nothing to read. */
static bool read_console(Session *s)
{
    int *fd = &s->qemu.sockets[SOCKET_CONSOLE];
    char data[4096];
    ssize_t length = read(*fd, data, sizeof(data));

    if (length <= 0) {
        if (*fd >= 0 && (!length || errno != EAGAIN)) {
            close(*fd);
            *fd = -1;
        }
        return false;
    }
    console_feed(&s->console, data, length);
    if (*s->console.death) {
        set_outcome(s, STATUS_GUEST_DIED, s->console.death);
        start_timer(s, TIMER_END, DEATH_GRACE_US);
    }
    return true;
}

static void drain_console(Session *s)
{
    while (read_console(s)) {
        continue;
    }
}

static void handle_qemu_exit(Session *s)
{
    int status = s->qemu.wait_status;
    g_autofree char *failure = NULL;

    drain_console(s);
    if (!status) {
        end(s, STATUS_GUEST_DIED, s->guest_is_up ?
            "the guest stopped before the command finished" :
            "the guest stopped before it reached init");
        return;
    }
    failure = WIFEXITED(status) ?
        g_strdup_printf("QEMU failed with status %d", WEXITSTATUS(status)) :
        g_strdup_printf("QEMU died: %s", g_strsignal(WTERMSIG(status)));
    end(s, STATUS_QEMU_FAILED, failure);
}

static void handle_signal(Session *s)
{
    struct signalfd_siginfo info;

    if (read(s->signal_fd, &info, sizeof(info)) != sizeof(info)) {
        return;
    }
    switch (info.ssi_signo) {
    case SIGCHLD:
        qemu_has_ended(&s->qemu);
        break;
    case SIGWINCH:
        if (s->guest_is_up) {
            channel_send(&s->channel, FRAME_WINDOW_SIZE, terminal_size());
        }
        break;
    case SIGCONT:
        if (s->guest_is_up && !s->guest_is_done) {
            terminal_restore();
            follow_terminal(s);
        }
        break;
    case SIGINT:
    case SIGTERM:
    case SIGHUP:
    case SIGQUIT:
        if (s->guest_is_up && !s->guest_is_done) {
            forward_signal(s, info.ssi_signo, info.ssi_signo);
            break;
        }
        /* fall through */
    default:
        s->interrupted = true;
        s->status = s->failure ? s->status : -1;
        end(s, STATUS_SIGNAL_BASE + info.ssi_signo, NULL);
    }
}

static void handle_timeout(Session *s)
{
    g_autofree char *failure =
        g_strdup_printf("timed out after %g seconds", s->options->timeout);

    s->status = s->failure ? s->status : -1;
    set_outcome(s, STATUS_TIMEOUT, failure);
    if (s->guest_is_up && !s->guest_is_done) {
        channel_send(&s->channel, FRAME_SIGNAL, SIGKILL);
        start_timer(s, TIMER_END, ANSWER_GRACE_US);
    } else {
        s->guest_is_done = s->interrupted = true;
    }
}

static void handle_timer(Session *s, Timer timer)
{
    const char *hang;

    switch (timer) {
    case TIMER_TIMEOUT:
        handle_timeout(s);
        break;
    case TIMER_ANSWER:
        end(s, STATUS_SIGNAL_BASE + s->unanswered_signal,
            "the guest does not answer");
        break;
    case TIMER_WATCHDOG:
        hang = watchdog_sample(&s->watchdog);
        if (hang) {
            end(s, STATUS_GUEST_DIED, hang);
        }
        start_timer(s, TIMER_WATCHDOG, WATCHDOG_INTERVAL_US);
        break;
    case TIMER_FOREGROUND:
        follow_terminal(s);
        break;
    default:
        s->guest_is_done = s->interrupted = true;
    }
}

/* Returns the milliseconds until the next one is due, or -1. */
static int next_timer(const Session *s)
{
    int64_t now = g_get_monotonic_time(), wait = -1;

    for (Timer i = 0; i < TIMER_COUNT; i++) {
        int64_t left = CLAMP((s->timers[i] - now) / 1000 + 1, 0, INT_MAX);

        if (s->timers[i] && (wait < 0 || left < wait)) {
            wait = left;
        }
    }
    return wait;
}

static void run_timers(Session *s)
{
    for (Timer i = 0; i < TIMER_COUNT; i++) {
        if (s->timers[i] && s->timers[i] <= g_get_monotonic_time()) {
            s->timers[i] = 0;
            handle_timer(s, i);
        }
    }
}

static void step(Session *s)
{
    struct pollfd fds[POLL_COUNT];

    channel_prepare_poll(&s->channel, fds);
    fds[POLL_SIGNALS] = (struct pollfd) { s->signal_fd, POLLIN };
    fds[POLL_CONSOLE] = (struct pollfd) {
        s->qemu.sockets[SOCKET_CONSOLE], POLLIN
    };
    fds[POLL_MONITOR] = (struct pollfd) { s->monitor.fd, POLLIN };
    control_prepare_poll(&s->control, &s->channel, fds + POLL_CONTROL);
    remote_prepare_poll(&s->remote, fds + POLL_REMOTE);
    if (!s->guest_is_up) {
        /* Commands would end up in the snapshot. */
        fds[POLL_CONTROL].fd = fds[POLL_CONTROL + 1].fd = -1;
    }
    if (poll(fds, POLL_COUNT, next_timer(s)) < 0) {
        return;
    }
    channel_transfer(&s->channel, fds);
    if (s->channel.interrupt_key_sent && terminal_is_raw()) {
        /* Ctrl-C is only a byte here, yet must get out of a hung guest. */
        forward_signal(s, 0, SIGINT);
    }
    s->channel.interrupt_key_sent = false;
    handle_frames(s);
    if (fds[POLL_CONSOLE].revents) {
        read_console(s);
    }
    if (fds[POLL_MONITOR].revents) {
        monitor_read(&s->monitor);
    }
    if (s->snapshot.guest_runs && !s->guest_is_up) {
        start_command(s);
    }
    remote_serve(&s->remote, fds + POLL_REMOTE);
    if (s->guest_is_up) {
        control_transfer(&s->control, &s->channel, fds + POLL_CONTROL);
    }
    if (fds[POLL_SIGNALS].revents) {
        handle_signal(s);
    }
    run_timers(s);
}

static void begin(Session *s)
{
    const Options *options = s->options;

    console_init(&s->console, options->arch->firmware_gave_up,
                 options->verbose);
    channel_init(&s->channel, s->qemu.sockets[SOCKET_CHANNEL], true);
    monitor_init(&s->monitor, s->qemu.sockets[SOCKET_MONITOR]);
    for (int i = 0; i < STANDARD_STREAMS; i++) {
        channel_attach(&s->channel, i, terminal_duplicate(i));
    }
    s->channel.streams[STDIN_FILENO].paused = true;
    if (options->timeout) {
        start_timer(s, TIMER_TIMEOUT, options->timeout * G_USEC_PER_SEC);
    }
    if (options->boot_limit) {
        s->watchdog = (Watchdog) { s->qemu.pid, options->boot_limit };
        start_timer(s, TIMER_WATCHDOG, WATCHDOG_INTERVAL_US);
    }
    /* A migrated guest has said hello to another launcher. */
    if (options_pass_to_qemu(options, "incoming")) {
        mark_guest_up(s);
    } else if (s->snapshot.state == SNAPSHOT_PRESENT) {
        snapshot_load(&s->snapshot, &s->monitor);
    }
}

static void flush_output(Session *s)
{
    Stream *streams = s->channel.streams;

    streams[STDIN_FILENO].paused = true;
    s->timers[TIMER_ANSWER] = s->timers[TIMER_WATCHDOG] = 0;
    s->timers[TIMER_FOREGROUND] = 0;
    while (!s->interrupted && (streams[STDOUT_FILENO].pending.length ||
                               streams[STDERR_FILENO].pending.length)) {
        step(s);
    }
}

static void report_outcome(Session *s)
{
    g_autofree char *tail = console_tail(&s->console);

    for (int i = STDOUT_FILENO; i <= STDERR_FILENO; i++) {
        int error = s->channel.streams[i].error;

        if (error && error != EPIPE) {
            report("cannot write the command's output: %s", g_strerror(error));
            s->status = s->status ?: STATUS_USAGE;
        }
    }
    if (s->failure && *tail && !s->options->verbose) {
        report("the console's last lines:");
        fputs(tail, stderr);
    }
    if (s->hint) {
        report("%s", s->hint);
    }
    if (s->failure) {
        report("%s", s->failure);
    } else if (s->options->fail_on_warning && *s->console.warning) {
        report("the guest's kernel warned:");
        fputs(s->console.warning, stderr);
        s->status = STATUS_KERNEL_WARNED;
    }
}

static void run_qemu(Session *s, char **command)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_auto(GStrv) words = NULL;
    g_autoptr(GError) error = NULL;

    g_strv_builder_addv(builder, (const char **)command);
    if (s->snapshot.state == SNAPSHOT_PRESENT) {
        g_strv_builder_add_many(builder, "-incoming", "defer", NULL);
    }
    words = g_strv_builder_end(builder);
    if (!qemu_start(&s->qemu, words, s->options->gdb ?
                    debugger_listen(s->parts->symbols) : -1, &error)) {
        report("cannot start QEMU: %s", error->message);
        exit(STATUS_QEMU_FAILED);
    }
    begin(s);
    while (!s->guest_is_done) {
        step(s);
        /* The guest's last words may still be in the channel. */
        if (!s->qemu.pid && s->channel.fd < 0) {
            handle_qemu_exit(s);
        }
    }
    qemu_stop(&s->qemu);
    drain_console(s);
    flush_output(s);
    terminal_restore();
}

int session_run(const Options *options, const Parts *parts)
{
    g_auto(GStrv) command = cmdline_build(options, parts);
    Session s = { .options = options, .parts = parts, .status = -1 };

    s.signal_fd = signals_open();
    control_init(&s.control, options);
    remote_listen(&s.remote, options, &s.control, &s.monitor);
    snapshot_find(&s.snapshot, options, parts, command);
    run_qemu(&s, command);
    if (s.snapshot.state == SNAPSHOT_PRESENT && !s.guest_is_up &&
        !s.interrupted) {
        snapshot_discard(&s.snapshot);
        s.status = SESSION_MUST_BOOT;
    } else {
        report_outcome(&s);
    }
    snapshot_free(&s.snapshot);
    remote_close(&s.remote);
    control_free(&s.control);
    monitor_free(&s.monitor);
    channel_free(&s.channel);
    close(s.signal_fd);
    g_free(s.failure);
    g_free(s.hint);
    return s.status;
}
