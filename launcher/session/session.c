/*
 * One run of a virtual machine, from boot to exit status
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "session/control.h"
#include "session/remote.h"
#include "session/request.h"
#include "session/session.h"
#include "session/signals.h"
#include "session/streams.h"
#include "session/terminal.h"
#include "session/watchdog.h"
#include "util/report.h"
#include "vm/console.h"
#include "vm/debugger.h"
#include "vm/qemu.h"
#include "vm/snapshot.h"

/* For init to answer a signal, or to sync the share after a timeout. */
#define ANSWER_GRACE_US (10 * G_USEC_PER_SEC)

/* For a dying kernel to finish its report. */
#define DEATH_GRACE_US (2 * G_USEC_PER_SEC)

/* For a shell to end after a hang-up. */
#define HANG_UP_GRACE_US (2 * G_USEC_PER_SEC)

/* No signal tells a running job that it is now in the foreground. */
#define FOREGROUND_POLL_US (G_USEC_PER_SEC / 5)

typedef enum Timer {
    TIMER_TIMEOUT,
    TIMER_ANSWER,
    TIMER_WATCHDOG,
    TIMER_PROGRESS,
    TIMER_FOREGROUND,
    TIMER_KILL,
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
    Progress progress;
    int signal_fd;
    int64_t timers[TIMER_COUNT];    /* when each is due; 0 if it is off */
    int unanswered_signal;
    bool guest_has_greeted;
    bool saves_when_idle;
    bool guest_has_resumed;
    bool guest_is_up;
    bool guest_is_done;
    bool interrupted;   /* don't wait for a reader of the last output */
    Outcome *outcome;
} Session;

static void start_timer(Session *s, Timer timer, int64_t microseconds)
{
    if (!s->timers[timer]) {
        s->timers[timer] = g_get_monotonic_time() + microseconds;
    }
}

static void end(Session *s, int status, const char *failure)
{
    outcome_set(s->outcome, status, failure);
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

/* The request follows once the guest has answered, and so is known to run. */
static void set_clock(Session *s)
{
    s->guest_has_greeted = s->guest_has_resumed = true;
    channel_send(&s->channel, FRAME_SET_CLOCK, 0);
}

static bool tell_time(Session *s, const Frame *frame)
{
    TimeReading reading;
    struct timespec now;

    if (!frame_unpack(frame, &reading, sizeof(reading))) {
        return false;
    }
    clock_gettime(CLOCK_REALTIME, &now);
    reading.host = GINT64_TO_LE(now.tv_sec * 1000000000LL + now.tv_nsec);
    frame_push(&s->channel.outgoing, FRAME_TIME, 0, &reading, sizeof(reading));
    if (frame->value && !s->guest_is_up) {
        request_send(&s->channel, s->options, s->parts);
        mark_guest_up(s);
    }
    return true;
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
        set_clock(s);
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
        set_clock(s);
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

/* Returns false if the frame breaks the protocol. */
static bool handle_frame(Session *s, const Frame *frame)
{
    g_autofree char *text = outcome_printable(
        (char *)frame->payload, MIN(frame->length, CONSOLE_LINE_LENGTH));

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
        outcome_add_hint(s->outcome, text);
        return true;
    case FRAME_KILLED:
        s->outcome->fatal_signal = frame->value % NSIG;
        return true;
    case FRAME_PROGRESS:
        progress_note(&s->progress, s->qemu.pid, frame->value);
        start_timer(s, TIMER_PROGRESS, G_USEC_PER_SEC);
        return true;
    case FRAME_ASK_TIME:
        return tell_time(s, frame);
    case FRAME_ASK_INPUT:
    case FRAME_INPUT_USED:
        return streams_serve_input(&s->channel, s->options, frame);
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

static void handle_event(const char *name, JsonObject *data, void *opaque)
{
    Session *s = opaque;

    if (g_str_equal(name, "MIGRATION")) {
        snapshot_follow(&s->snapshot,
                        json_object_get_string_member(data, "status"));
    } else if (g_str_equal(name, "FSDEV_WRITE_FAILED")) {
        /* So that a program which goes on writing hears of it. */
        if (!s->outcome->cut_files) {
            channel_send(&s->channel, FRAME_WRITE_THROUGH, 0);
        }
        outcome_add_cut_file(s->outcome,
                             json_object_get_string_member(data, "path"),
                             json_object_get_string_member(data, "reason"));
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
        outcome_set(s->outcome, STATUS_GUEST_DIED, s->console.death);
        start_timer(s, TIMER_END, DEATH_GRACE_US);
    }
    return true;
}

static void drain_qemu(Session *s)
{
    while (read_console(s) || monitor_read(&s->monitor)) {
        continue;
    }
}

static void handle_qemu_exit(Session *s)
{
    int status = s->qemu.wait_status;
    g_autofree char *failure = NULL;

    drain_qemu(s);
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

/* What we were told to do comes before the command's own status. */
static void overrule(Session *s, int status, const char *failure)
{
    if (!s->outcome->failure) {
        s->outcome->status = -1;
    }
    outcome_set(s->outcome, status, failure);
}

static void kill_command(Session *s)
{
    channel_send(&s->channel, FRAME_SIGNAL, SIGKILL);
    start_timer(s, TIMER_END, ANSWER_GRACE_US);
}

/* An interactive shell ignores SIGTERM, but ends when its terminal goes. */
static void pass_signal(Session *s, int number)
{
    s->outcome->outside_signal = number;
    if (s->options->is_shell && (number == SIGTERM || number == SIGHUP)) {
        overrule(s, STATUS_SIGNAL_BASE + number, NULL);
        channel_send(&s->channel, FRAME_SIGNAL, SIGHUP);
        start_timer(s, TIMER_KILL, HANG_UP_GRACE_US);
    } else {
        forward_signal(s, number, number);
    }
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
            pass_signal(s, info.ssi_signo);
            break;
        }
        /* fall through */
    default:
        s->guest_is_done = s->interrupted = true;
        s->outcome->outside_signal = info.ssi_signo;
        overrule(s, STATUS_SIGNAL_BASE + info.ssi_signo, NULL);
    }
}

static void handle_timeout(Session *s)
{
    g_autofree char *failure =
        g_strdup_printf("timed out after %g seconds", s->options->timeout);

    overrule(s, STATUS_TIMEOUT, failure);
    if (s->guest_is_up && !s->guest_is_done) {
        kill_command(s);
    } else {
        s->guest_is_done = s->interrupted = true;
    }
}

static void check_progress(Session *s)
{
    g_autofree char *stall = progress_check(&s->progress, s->qemu.pid);

    if (stall) {
        end(s, STATUS_GUEST_DIED, stall);
    } else if (s->progress.period) {
        start_timer(s, TIMER_PROGRESS, G_USEC_PER_SEC);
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
    case TIMER_PROGRESS:
        check_progress(s);
        break;
    case TIMER_KILL:
        kill_command(s);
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
    if (s->snapshot.guest_runs && !s->guest_has_resumed) {
        set_clock(s);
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
    monitor_init(&s->monitor, s->qemu.sockets[SOCKET_MONITOR], handle_event, s);
    streams_attach(&s->channel, options);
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
        /* QEMU is busy starting meanwhile. */
        s->guest_is_done = !snapshot_is_whole(&s->snapshot);
        if (!s->guest_is_done) {
            snapshot_load(&s->snapshot, &s->monitor);
        }
    }
}

static void flush_output(Session *s)
{
    Stream *streams = s->channel.streams;

    streams[STDIN_FILENO].paused = true;
    s->timers[TIMER_ANSWER] = s->timers[TIMER_WATCHDOG] = 0;
    s->timers[TIMER_FOREGROUND] = 0;
    while (!s->interrupted && (streams[STDOUT_FILENO].pending.length ||
                               streams[STDERR_FILENO].pending.length ||
                               streams[STREAM_FINDINGS].pending.length)) {
        step(s);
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
    drain_qemu(s);
    flush_output(s);
    terminal_restore();
}

bool session_run(const Options *options, const Parts *parts, Outcome *outcome)
{
    g_auto(GStrv) command = cmdline_build(options, parts);
    Session s = { .options = options, .parts = parts, .outcome = outcome };
    bool must_boot;

    outcome_init(outcome);
    s.signal_fd = signals_open();
    control_init(&s.control, options);
    remote_listen(&s.remote, options, &s.control, &s.monitor);
    snapshot_find(&s.snapshot, options, parts, command);
    run_qemu(&s, command);
    must_boot = s.snapshot.state == SNAPSHOT_PRESENT && !s.guest_is_up &&
                !s.interrupted;
    if (must_boot) {
        snapshot_discard(&s.snapshot);
        outcome_free(outcome);
    } else {
        outcome_report(outcome, options, &s.channel, &s.console);
    }
    snapshot_free(&s.snapshot);
    remote_close(&s.remote);
    control_free(&s.control);
    monitor_free(&s.monitor);
    channel_free(&s.channel);
    close(s.signal_fd);
    return !must_boot;
}
