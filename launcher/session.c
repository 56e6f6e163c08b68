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
#include "debugger.h"
#include "qemu.h"
#include "report.h"
#include "request.h"
#include "session.h"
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
    POLL_COUNT,
};

typedef struct Session {
    const Options *options;
    const Parts *parts;
    Emulator qemu;
    Channel channel;
    Console console;
    Watchdog watchdog;
    int signal_fd;
    int64_t timers[TIMER_COUNT];    /* when each is due; 0 if it is off */
    int unanswered_signal;
    bool guest_is_up;
    bool guest_is_done;
    bool interrupted;   /* don't wait for a reader of the last output */
    int status;         /* -1 until it is known */
    char *failure;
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
    } else {
        terminal_take();
    }
}

static void mark_guest_up(Session *s)
{
    if (!s->guest_is_up) {
        s->guest_is_up = true;
        s->timers[TIMER_WATCHDOG] = 0;
        follow_terminal(s);
    }
}

static void forward_signal(Session *s, int sent, int received)
{
    channel_send(&s->channel, FRAME_SIGNAL, sent);
    s->unanswered_signal = received;
    start_timer(s, TIMER_ANSWER, ANSWER_GRACE_US);
}

static void handle_guest_failure(Session *s, const Frame *frame)
{
    g_autofree char *text = g_strndup((char *)frame->payload,
                                      MIN(frame->length, CONSOLE_LINE_LENGTH));

    for (char *c = text; *c; c++) {
        *c = g_ascii_isprint(*c) ? *c : '?';
    }
    end(s, STATUS_GUEST_DIED, text);
}

/* Returns false if the frame breaks the protocol. */
static bool handle_frame(Session *s, const Frame *frame)
{
    switch (frame->type) {
    case FRAME_HELLO:
        if (s->guest_is_up) {
            return false;
        }
        request_send(&s->channel, s->options, s->parts->share);
        mark_guest_up(s);
        return true;
    case FRAME_SIGNALLED:
        s->timers[TIMER_ANSWER] = 0;
        return true;
    case FRAME_EXIT:
        if (frame->value > UINT8_MAX) {
            return false;
        }
        end(s, frame->value, NULL);
        return true;
    case FRAME_FAILURE:
        handle_guest_failure(s, frame);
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
    if (fds[POLL_SIGNALS].revents) {
        handle_signal(s);
    }
    run_timers(s);
}

/* Take every signal that would end us, so that the terminal is restored. */
static int open_signals(void)
{
    static const int taken[] = {
        SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU,
        SIGCHLD, SIGWINCH, SIGCONT,
    };
    sigset_t set;
    int fd;

    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(taken); i++) {
        struct sigaction action;

        /* What nohup ignores stays ignored. */
        sigaction(taken[i], NULL, &action);
        if (taken[i] != SIGHUP || action.sa_handler != SIG_IGN) {
            sigaddset(&set, taken[i]);
        }
    }
    fd = signalfd(-1, &set, SFD_CLOEXEC);
    if (fd < 0) {
        die("cannot receive signals: %s", g_strerror(errno));
    }
    /* These become errors of the write that raises them. */
    sigaddset(&set, SIGPIPE);
    sigaddset(&set, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &set, NULL);
    return fd;
}

static void begin(Session *s)
{
    const Options *options = s->options;

    console_init(&s->console, options->arch->firmware_gave_up,
                 options->verbose);
    channel_init(&s->channel, s->qemu.sockets[SOCKET_CHANNEL], true);
    for (int i = 0; i < STREAM_COUNT; i++) {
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
    if (s->failure) {
        report("%s", s->failure);
    } else if (s->options->fail_on_warning && *s->console.warning) {
        report("the guest's kernel warned:");
        fputs(s->console.warning, stderr);
        s->status = STATUS_KERNEL_WARNED;
    }
}

int session_run(const Options *options, const Parts *parts)
{
    g_auto(GStrv) command = cmdline_build(options, parts);
    g_autoptr(GError) error = NULL;
    Session s = { .options = options, .parts = parts, .status = -1 };

    s.signal_fd = open_signals();
    if (!qemu_start(&s.qemu, command,
                    options->gdb ? debugger_listen(parts->symbols) : -1,
                    &error)) {
        report("cannot start QEMU: %s", error->message);
        return STATUS_QEMU_FAILED;
    }
    begin(&s);
    while (!s.guest_is_done) {
        step(&s);
        /* The guest's last words may still be in the channel. */
        if (!s.qemu.pid && s.channel.fd < 0) {
            handle_qemu_exit(&s);
        }
    }
    qemu_stop(&s.qemu);
    drain_console(&s);
    flush_output(&s);
    terminal_restore();
    report_outcome(&s);
    channel_free(&s.channel);
    g_free(s.failure);
    return s.status;
}
