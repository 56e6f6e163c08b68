/*
 * One run of a virtual machine, from boot to exit status
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <glib-unix.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "session/boot.h"
#include "session/ctl-server.h"
#include "session/session.h"
#include "session/signals.h"
#include "session/stored-dates.h"
#include "session/streams.h"
#include "session/terminal.h"
#include "util/report.h"
#include "vm/debugger.h"
#include "vm/qemu.h"

/* How long init may take to answer a signal, or to sync after a timeout. */
#define ANSWER_GRACE_US (10 * G_USEC_PER_SEC)

/* How long a dying kernel may take to finish printing its report. */
#define DEATH_GRACE_US (2 * G_USEC_PER_SEC)

/* How long a shell may take to exit after SIGHUP. */
#define HANG_UP_GRACE_US (2 * G_USEC_PER_SEC)

/* We poll, since no signal tells a running job that it is in the foreground. */
#define FOREGROUND_POLL_US (G_USEC_PER_SEC / 5)

/*
 * The channel and perf's control descriptors are polled as one set, since what
 * is wanted of each depends on the other's buffers.
 */
enum {
    POLL_CONTROL = CHANNEL_POLL_COUNT,
    POLL_COUNT = POLL_CONTROL + CONTROL_POLL_COUNT,
};

typedef struct Session {
    const SessionConfig *config;
    Emulator qemu;
    Channel channel;
    Lockstep lockstep;  /* lockstep and schedule are for repeatable machines */
    Schedule schedule;
    Console console;
    Monitor monitor;
    Control control;
    Remote remote;
    Boot boot;
    int signal_fd;
    guint channel_watch, console_watch, signal_watch;
    Timer timeout, answer_timer, foreground_timer, kill_timer, end_timer;
    int unanswered_signal;
    bool clock_lags;    /* QEMU is slowing the guest's clock for sampling */
    bool guest_is_done;
    bool interrupted;   /* don't wait for a reader of the last output */
    Outcome *outcome;
} Session;

static bool guest_is_up(const Session *s)
{
    return s->boot.state == BOOT_UP;
}

static bool command_is_running(const Session *s)
{
    return guest_is_up(s) && !s->guest_is_done;
}

static void end_run(Session *s, int status, const char *failure)
{
    outcome_set(s->outcome, status, failure);
    s->guest_is_done = true;
}

/* Sends a frame at a time that the host chose, which ends repeatability. */
static void send_unasked(Session *s, FrameType type, uint32_t value,
                         const char *cause)
{
    lockstep_break(&s->lockstep, cause);
    channel_send(&s->channel, type, value);
}

static void send_signal(Session *s, int number)
{
    send_unasked(s, FRAME_SIGNAL, number, "it was sent a signal");
}

static void stop_waiting(void *opaque)
{
    Session *s = opaque;

    s->guest_is_done = s->interrupted = true;
}

static void follow_terminal(void *opaque)
{
    Session *s = opaque;
    bool in_background = terminal_is_in_background();

    s->channel.streams[STDIN_FILENO].paused = in_background;
    if (in_background) {
        timer_start(&s->foreground_timer, FOREGROUND_POLL_US, follow_terminal,
                    s);
    } else if (!s->config->is_stat) {
        terminal_take();
    }
}

static void on_boot_over(void *opaque)
{
    Session *s = opaque;

    if (guest_is_up(s)) {
        follow_terminal(s);
    } else {
        s->guest_is_done = true;
    }
}

static bool handle_time_request(Session *s, const Frame *frame)
{
    TimeReading reading;
    struct timespec now;

    if (!frame_unpack(frame, &reading, sizeof(reading))) {
        return false;
    }
    if (s->config->vm.is_repeatable) {
        return boot_handle_repeatable_time_request(&s->boot);
    }
    clock_gettime(CLOCK_REALTIME, &now);
    /*
     * While sampling slows the guest's clock, the times of its files follow
     * that clock too, so the guest is told that its own time is right.
     */
    reading.host = s->clock_lags ? reading.asked :
                   GINT64_TO_LE(now.tv_sec * 1000000000LL + now.tv_nsec);
    frame_push(&s->channel.outgoing, FRAME_TIME, 0, &reading, sizeof(reading));
    if (frame->value) {
        boot_handle_clock_set(&s->boot);
    }
    return true;
}

static void on_no_answer(void *opaque)
{
    Session *s = opaque;

    end_run(s, STATUS_SIGNAL_BASE + s->unanswered_signal,
            "the guest does not answer");
}

static void forward_signal(Session *s, int sent, int received)
{
    send_signal(s, sent);
    s->unanswered_signal = received;
    timer_start(&s->answer_timer, ANSWER_GRACE_US, on_no_answer, s);
}

static void handle_deadlock(Session *s)
{
    s->outcome->is_deadlock |= s->outcome->status < 0;
    outcome_set(s->outcome, STATUS_DEADLOCK,
                "deadlock: all of the command's threads are blocked for good");
}

/* Returns false if the frame breaks the protocol. */
static bool handle_frame(Session *s, const Frame *frame)
{
    g_autofree char *text = outcome_printable(
        (char *)frame->payload, MIN(frame->length, CONSOLE_LINE_LENGTH));

    switch (frame->type) {
    case FRAME_HELLO:
        return boot_handle_hello(&s->boot);
    case FRAME_SIGNALLED:
        timer_stop(&s->answer_timer);
        boot_handle_answer(&s->boot);
        return true;
    case FRAME_HINT:
        outcome_add_hint(s->outcome, text);
        return true;
    case FRAME_KILLED:
        s->outcome->fatal_signal = frame->value % NSIG;
        return true;
    case FRAME_DEADLOCK:
        handle_deadlock(s);
        return true;
    case FRAME_ASK_TIME:
        return handle_time_request(s, frame);
    case FRAME_ASK_INPUT:
    case FRAME_INPUT_USED:
        return streams_serve_input(&s->channel, s->config, frame);
    case FRAME_EXIT:
        if (frame->value > UINT8_MAX) {
            return false;
        }
        end_run(s, frame->value, NULL);
        return true;
    case FRAME_FAILURE:
        end_run(s, STATUS_GUEST_DIED, text);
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
            if (!s->lockstep.channel || !lockstep_answer(&s->lockstep)) {
                break;
            }
        } else if (result == FRAME_INVALID || !handle_frame(s, &frame)) {
            end_run(s, STATUS_GUEST_DIED, "the guest sent an invalid message");
        }
    }
}

static void handle_event(const char *name, JsonObject *data, void *opaque)
{
    Session *s = opaque;

    if (g_str_equal(name, "MIGRATION")) {
        snapshot_handle_status(&s->boot.snapshot,
                               json_object_get_string_member(data, "status"));
    } else if (g_str_equal(name, "PMU_CLOCK_LAG")) {
        s->clock_lags = json_object_get_boolean_member(data, "growing");
        if (!s->clock_lags && guest_is_up(s)) {
            channel_send(&s->channel, FRAME_SET_CLOCK,
                         s->config->vm.is_repeatable);
        }
    } else if (g_str_equal(name, "PMU_OVERFLOW_STORM")) {
        end_run(s, STATUS_GUEST_DIED,
                "the guest does nothing but take samples, since the "
                "interrupt's own handler outlasts the period; add :u to the "
                "event, or choose a longer period or a lower frequency");
    } else if (g_str_equal(name, "VIRTIO_FS_DATE_STORED")) {
        if (!s->config->has_own_date) {
            dates_note(json_object_get_string_member(data, "directory"),
                       json_object_get_int_member(data, "date"));
        }
    } else if (g_str_equal(name, "VIRTIO_FS_DISTURBED")) {
        lockstep_break(&s->lockstep, g_intern_string(
            json_object_get_string_member(data, "reason")));
    } else if (g_str_equal(name, "VIRTIO_FS_WRITE_LOST")) {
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
            g_clear_handle_id(&s->console_watch, g_source_remove);
        }
        return false;
    }
    console_feed(&s->console, data, length);
    if (*s->console.death) {
        outcome_set(s->outcome, STATUS_GUEST_DIED, s->console.death);
        timer_start(&s->end_timer, DEATH_GRACE_US, stop_waiting, s);
    }
    return true;
}

static gboolean on_console(int fd, GIOCondition condition, void *s)
{
    read_console(s);
    return G_SOURCE_CONTINUE;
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
        end_run(s, STATUS_GUEST_DIED, guest_is_up(s) ?
                "the guest stopped before the command finished" :
                "the guest stopped before it reached init");
        return;
    }
    failure = WIFEXITED(status) ?
        g_strdup_printf("QEMU failed with status %d", WEXITSTATUS(status)) :
        g_strdup_printf("QEMU died: %s", g_strsignal(WTERMSIG(status)));
    end_run(s, STATUS_QEMU_FAILED, failure);
}

/* A signal to the launcher, or a timeout, replaces the command's own status. */
static void override_status(Session *s, int status, const char *failure)
{
    if (!s->outcome->failure) {
        s->outcome->status = -1;
    }
    outcome_set(s->outcome, status, failure);
}

static void kill_command(void *opaque)
{
    Session *s = opaque;

    send_signal(s, SIGKILL);
    timer_start(&s->end_timer, ANSWER_GRACE_US, stop_waiting, s);
}

/* An interactive shell ignores SIGTERM, so it is sent SIGHUP instead. */
static void pass_signal(Session *s, int number)
{
    s->outcome->outside_signal = number;
    if (s->config->is_shell && (number == SIGTERM || number == SIGHUP)) {
        override_status(s, STATUS_SIGNAL_BASE + number, NULL);
        send_signal(s, SIGHUP);
        timer_start(&s->kill_timer, HANG_UP_GRACE_US, kill_command, s);
    } else {
        forward_signal(s, number, number);
    }
}

static gboolean on_signal(int fd, GIOCondition condition, void *opaque)
{
    Session *s = opaque;
    struct signalfd_siginfo info;

    if (read(fd, &info, sizeof(info)) != sizeof(info)) {
        return G_SOURCE_CONTINUE;
    }
    switch (info.ssi_signo) {
    case SIGCHLD:
        qemu_has_ended(&s->qemu);
        break;
    case SIGWINCH:
        if (command_is_running(s) && streams_have_terminal(s->config)) {
            send_unasked(s, FRAME_WINDOW_SIZE, terminal_size(),
                         "the terminal changed its size");
        }
        break;
    case SIGCONT:
        if (command_is_running(s)) {
            terminal_restore();
            follow_terminal(s);
        }
        break;
    case SIGINT:
    case SIGTERM:
    case SIGHUP:
    case SIGQUIT:
        if (command_is_running(s)) {
            pass_signal(s, info.ssi_signo);
            break;
        }
        /* fall through */
    default:
        stop_waiting(s);
        s->outcome->outside_signal = info.ssi_signo;
        override_status(s, STATUS_SIGNAL_BASE + info.ssi_signo, NULL);
    }
    return G_SOURCE_CONTINUE;
}

static void handle_timeout(void *opaque)
{
    Session *s = opaque;
    g_autofree char *failure =
        g_strdup_printf("timed out after %g seconds", s->config->timeout);

    override_status(s, STATUS_TIMEOUT, failure);
    if (command_is_running(s)) {
        kill_command(s);
    } else {
        stop_waiting(s);
    }
}

static void prepare_channel(void *opaque, struct pollfd *fds)
{
    Session *s = opaque;

    /* A control command sent during the boot would end up in the snapshot. */
    if (guest_is_up(s)) {
        control_prepare_poll(&s->control, &s->channel, fds + POLL_CONTROL);
    } else {
        fds[POLL_CONTROL] = fds[POLL_CONTROL + 1] = (struct pollfd) { -1 };
    }
    channel_prepare_poll(&s->channel, fds);
    if (s->lockstep.channel) {
        lockstep_prepare_poll(&s->lockstep, fds);
    }
}

static void serve_channel(void *opaque, struct pollfd *fds)
{
    Session *s = opaque;

    if (s->lockstep.channel) {
        lockstep_transfer(&s->lockstep, fds);
    }
    channel_transfer(&s->channel, fds);
    if (s->channel.interrupt_key_sent && terminal_is_raw()) {
        /*
         * On a raw terminal Ctrl-C is only a byte of input. Check that init
         * still answers, so that the key also ends a guest that hangs.
         */
        forward_signal(s, 0, SIGINT);
    }
    s->channel.interrupt_key_sent = false;
    handle_frames(s);
    if (guest_is_up(s)) {
        control_transfer(&s->control, &s->channel, fds + POLL_CONTROL);
    }
}

static void start_watching(Session *s)
{
    const SessionConfig *config = s->config;

    console_init(&s->console, config->vm.arch->firmware_gave_up,
                 config->vm.verbose);
    channel_init(&s->channel, s->qemu.sockets[SOCKET_CHANNEL], true);
    if (config->vm.is_repeatable) {
        s->schedule = (Schedule) { config, &s->monitor, s->outcome };
        lockstep_init(&s->lockstep, &s->channel, schedule_abandon,
                      &s->schedule);
    }
    s->channel_watch = loop_add_poll(POLL_COUNT, prepare_channel, serve_channel,
                                     s);
    s->console_watch = g_unix_fd_add(s->qemu.sockets[SOCKET_CONSOLE], G_IO_IN,
                                     on_console, s);
    monitor_init(&s->monitor, s->qemu.sockets[SOCKET_MONITOR], handle_event, s);
    s->signal_watch = g_unix_fd_add(s->signal_fd, G_IO_IN, on_signal, s);
    streams_attach(&s->channel, config);
    s->channel.streams[STDIN_FILENO].paused = true;
    if (config->timeout) {
        timer_start(&s->timeout, config->timeout * G_USEC_PER_SEC,
                    handle_timeout, s);
    }
    boot_start(&s->boot, s->qemu.pid);
}

static void flush_output(Session *s)
{
    Stream *streams = s->channel.streams;

    streams[STDIN_FILENO].paused = true;
    timer_stop(&s->answer_timer);
    timer_stop(&s->foreground_timer);
    while (!s->interrupted && (streams[STDOUT_FILENO].pending.length ||
                               streams[STDERR_FILENO].pending.length)) {
        g_main_context_iteration(NULL, true);
    }
}

static bool start_qemu(Session *s, const char *gdb_script, GError **error)
{
    g_auto(GStrv) command = boot_prepare(&s->boot);
    int debugger = -1;

    if (s->config->vm.gdb) {
        debugger = debugger_listen(s->boot.parts->symbols, gdb_script, error);
        if (debugger < 0) {
            return false;
        }
    }
    return qemu_start(&s->qemu, command, debugger, error);
}

static bool open_session(Session *s, const SessionConfig *config,
                         const Parts *parts, const char *gdb_script,
                         Outcome *outcome, GError **error)
{
    *s = (Session) { .config = config, .outcome = outcome, .boot = {
        .config = config, .parts = parts, .outcome = outcome,
        .channel = &s->channel, .lockstep = &s->lockstep,
        .schedule = &s->schedule, .monitor = &s->monitor,
        .console = &s->console, .on_over = on_boot_over, .opaque = s,
    } };
    s->signal_fd = signals_open(error);
    if (s->signal_fd < 0 ||
        !remote_listen(&s->remote, config, &s->control, &s->monitor, error)) {
        return false;
    }
    if (!start_qemu(s, gdb_script, error)) {
        remote_close(&s->remote);
        return false;
    }
    outcome_init(outcome);
    outcome->why_unrepeatable = config->why_unrepeatable;
    control_init(&s->control, config);
    return true;
}

static void run_to_end(Session *s)
{
    start_watching(s);
    while (!s->guest_is_done) {
        g_main_context_iteration(NULL, true);
        /* Wait for the channel's end too: it may hold the exit status. */
        if (!s->qemu.pid && s->channel.fd < 0) {
            handle_qemu_exit(s);
        }
    }
    s->lockstep.is_paused = true;
    if (s->lockstep.channel && guest_is_up(s)) {
        schedule_finish(&s->schedule);
    }
    qemu_stop(&s->qemu, &s->monitor);
    drain_qemu(s);
    boot_stop(&s->boot);
    flush_output(s);
    terminal_restore();
}

static void free_session(Session *s)
{
    Timer *timers[] = {
        &s->timeout, &s->answer_timer, &s->foreground_timer, &s->kill_timer,
        &s->end_timer,
    };

    for (size_t i = 0; i < G_N_ELEMENTS(timers); i++) {
        timer_stop(timers[i]);
    }
    g_clear_handle_id(&s->console_watch, g_source_remove);
    g_source_remove(s->channel_watch);
    g_source_remove(s->signal_watch);
    snapshot_free(&s->boot.snapshot);
    remote_close(&s->remote);
    control_free(&s->control);
    monitor_free(&s->monitor);
    lockstep_free(&s->lockstep);
    channel_free(&s->channel);
    close(s->qemu.sockets[SOCKET_CONSOLE]);
    close(s->qemu.sockets[SOCKET_MONITOR]);
    close(s->signal_fd);
}

static bool must_restart(const Session *s)
{
    return s->boot.state == BOOT_RESTART && s->outcome->status < 0;
}

static bool resume_has_failed(const Session *s)
{
    return s->boot.snapshot.state == SNAPSHOT_PRESENT && !guest_is_up(s) &&
           !s->interrupted;
}

bool session_run(const SessionConfig *config, const Parts *parts,
                 const char *gdb_script, Outcome *outcome, GError **error)
{
    SessionConfig attempt = *config;
    Session s;

    while (open_session(&s, &attempt, parts, gdb_script, outcome, error)) {
        run_to_end(&s);
        if (resume_has_failed(&s)) {
            report("the snapshot could not be loaded, so the guest boots");
            snapshot_discard(&s.boot.snapshot);
            attempt.vm.no_snapshot = true;
        } else if (!must_restart(&s)) {
            outcome_report(outcome, config, &s.channel, &s.console);
            free_session(&s);
            return true;
        }
        outcome_free(outcome);
        free_session(&s);
    }
    return false;
}
