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

#include "session/control.h"
#include "session/dates.h"
#include "session/lockstep.h"
#include "session/remote.h"
#include "session/request.h"
#include "session/schedule.h"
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

/* The two are polled together, since each holds the other back. */
enum {
    POLL_CONTROL = CHANNEL_POLL_COUNT,
    POLL_COUNT = POLL_CONTROL + CONTROL_POLL_COUNT,
};

typedef struct Session {
    const SessionConfig *config;
    const Parts *parts;
    Emulator qemu;
    Channel channel;
    Lockstep lockstep;  /* these two serve a repeatable machine */
    Schedule schedule;
    Console console;
    Monitor monitor;
    Control control;
    Remote remote;
    Snapshot snapshot;
    Watchdog watchdog;
    int signal_fd;
    guint channel_watch, console_watch, signal_watch;
    Timer timeout, answer_timer, watchdog_timer;
    Timer foreground_timer, kill_timer, end_timer;
    int unanswered_signal;
    bool guest_has_greeted;
    bool saves_when_idle;
    bool requests_when_idle;
    bool clock_lags;
    bool resumes_anew;  /* from the snapshot that this QEMU has saved */
    bool guest_is_up;
    bool guest_is_done;
    bool interrupted;   /* don't wait for a reader of the last output */
    Outcome *outcome;
} Session;

static void end(Session *s, int status, const char *failure)
{
    outcome_set(s->outcome, status, failure);
    s->guest_is_done = true;
}

/* All that the guest hasn't asked for goes through here. */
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

static void give_up(void *opaque)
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

static void mark_guest_up(Session *s)
{
    s->guest_has_greeted = s->guest_is_up = true;
    timer_stop(&s->watchdog_timer);
    follow_terminal(s);
}

/* The request follows once the guest has answered, and so is known to run. */
static void set_clock(void *opaque)
{
    Session *s = opaque;

    s->guest_has_greeted = true;
    channel_send(&s->channel, FRAME_SET_CLOCK, s->config->vm.is_repeatable);
}

static void send_time(Session *s, TimeReading reading)
{
    frame_push(&s->channel.outgoing, FRAME_TIME, 0, &reading, sizeof(reading));
}

static void send_request(Session *s)
{
    request_send(&s->channel, s->config, s->parts);
    mark_guest_up(s);
    if (s->config->is_shell && isatty(STDIN_FILENO)) {
        lockstep_break(&s->lockstep, "it takes input from the terminal");
    }
}

/*
 * The kernel mixes the time into its entropy. So the request, whose length
 * would move that, waits until the guest has answered.
 */
static void on_schedule_started(void *opaque, int64_t date, const char *failure)
{
    Session *s = opaque;

    if (failure) {
        end(s, STATUS_QEMU_FAILED, failure);
        return;
    }
    request_send_entropy(&s->channel, s->config);
    send_time(s, (TimeReading) { .host = GINT64_TO_LE(date) });
    channel_send(&s->channel, FRAME_SIGNAL, 0);
    s->requests_when_idle = true;
    s->lockstep.is_paused = false;
}

/*
 * A repeatable machine is saved while it waits for the time. The model's state
 * isn't, so even the first run resumes, unless that would cut off a monitor.
 */
static void start_schedule(void *opaque)
{
    Session *s = opaque;

    if (s->snapshot.state == SNAPSHOT_MISSING && !s->config->vm.qmp &&
        !access(s->snapshot.path, F_OK)) {
        s->guest_is_done = s->resumes_anew = true;
    } else {
        s->guest_has_greeted = s->lockstep.owes_answer = true;
        schedule_start(&s->schedule);
    }
}

/* A later run would miss a warning. */
static void save_or(Session *s, LoopFn *go_on)
{
    if (s->snapshot.state == SNAPSHOT_MISSING && !*s->console.warning) {
        snapshot_save(&s->snapshot, &s->monitor);
    } else {
        go_on(s);
    }
}

static bool tell_time(Session *s, const Frame *frame)
{
    TimeReading reading;
    struct timespec now;

    if (!frame_unpack(frame, &reading, sizeof(reading))) {
        return false;
    }
    if (s->config->vm.is_repeatable) {
        if (s->lockstep.is_paused || s->requests_when_idle || s->guest_is_up) {
            return false;
        }
        s->lockstep.is_paused = true;
        save_or(s, start_schedule);
        return true;
    }
    clock_gettime(CLOCK_REALTIME, &now);
    /* While sampling slows its clock, the guest's files go by that too. */
    reading.host = s->clock_lags ? reading.asked :
                   GINT64_TO_LE(now.tv_sec * 1000000000LL + now.tv_nsec);
    send_time(s, reading);
    if (frame->value && !s->guest_is_up) {
        request_send_entropy(&s->channel, s->config);
        send_request(s);
    }
    return true;
}

static void handle_hello(Session *s)
{
    s->guest_has_greeted = true;
    timer_stop(&s->watchdog_timer);
    request_send_modules(&s->channel, s->config, s->parts);
    if (s->snapshot.state == SNAPSHOT_MISSING && !s->config->vm.is_repeatable) {
        /* The answer tells that the modules are loaded. */
        channel_send(&s->channel, FRAME_SIGNAL, 0);
        s->saves_when_idle = true;
    } else {
        set_clock(s);
    }
}

static void handle_answer(Session *s)
{
    timer_stop(&s->answer_timer);
    if (s->saves_when_idle) {
        s->saves_when_idle = false;
        save_or(s, set_clock);
    } else if (s->requests_when_idle) {
        s->requests_when_idle = false;
        send_request(s);
    }
}

static void miss_answer(void *opaque)
{
    Session *s = opaque;

    end(s, STATUS_SIGNAL_BASE + s->unanswered_signal,
        "the guest does not answer");
}

static void forward_signal(Session *s, int sent, int received)
{
    send_signal(s, sent);
    s->unanswered_signal = received;
    timer_start(&s->answer_timer, ANSWER_GRACE_US, miss_answer, s);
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
    case FRAME_ASK_TIME:
        return tell_time(s, frame);
    case FRAME_ASK_INPUT:
    case FRAME_INPUT_USED:
        return streams_serve_input(&s->channel, s->config, frame);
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
            if (!s->lockstep.channel || !lockstep_answer(&s->lockstep)) {
                break;
            }
        } else if (result == FRAME_INVALID || !handle_frame(s, &frame)) {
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
    } else if (g_str_equal(name, "PMU_CLOCK_LAG")) {
        s->clock_lags = json_object_get_boolean_member(data, "growing");
        if (!s->clock_lags && s->guest_is_up) {
            set_clock(s);
        }
    } else if (g_str_equal(name, "PMU_OVERFLOW_STORM")) {
        end(s, STATUS_GUEST_DIED, "the guest does nothing but take samples, "
            "since the interrupt's own handler outlasts the period; add :u to "
            "the event, or choose a longer period or a lower frequency");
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
        timer_start(&s->end_timer, DEATH_GRACE_US, give_up, s);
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

static void kill_command(void *opaque)
{
    Session *s = opaque;

    send_signal(s, SIGKILL);
    timer_start(&s->end_timer, ANSWER_GRACE_US, give_up, s);
}

/* An interactive shell ignores SIGTERM, but ends when its terminal goes. */
static void pass_signal(Session *s, int number)
{
    s->outcome->outside_signal = number;
    if (s->config->is_shell && (number == SIGTERM || number == SIGHUP)) {
        overrule(s, STATUS_SIGNAL_BASE + number, NULL);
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
        if (s->guest_is_up && !s->guest_is_done &&
            streams_have_terminal(s->config)) {
            send_unasked(s, FRAME_WINDOW_SIZE, terminal_size(),
                         "the terminal changed its size");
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
        give_up(s);
        s->outcome->outside_signal = info.ssi_signo;
        overrule(s, STATUS_SIGNAL_BASE + info.ssi_signo, NULL);
    }
    return G_SOURCE_CONTINUE;
}

static void handle_timeout(void *opaque)
{
    Session *s = opaque;
    g_autofree char *failure =
        g_strdup_printf("timed out after %g seconds", s->config->timeout);

    overrule(s, STATUS_TIMEOUT, failure);
    if (s->guest_is_up && !s->guest_is_done) {
        kill_command(s);
    } else {
        give_up(s);
    }
}

static void check_boot(void *opaque)
{
    Session *s = opaque;
    const char *hang = watchdog_sample(&s->watchdog);

    if (hang) {
        end(s, STATUS_GUEST_DIED, hang);
    }
    timer_start(&s->watchdog_timer, WATCHDOG_INTERVAL_US, check_boot, s);
}

static void prepare_channel(void *opaque, struct pollfd *fds)
{
    Session *s = opaque;

    /* Any earlier, and commands would end up in the snapshot. */
    if (s->guest_is_up) {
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
        /* Ctrl-C is only a byte here, yet must get out of a hung guest. */
        forward_signal(s, 0, SIGINT);
    }
    s->channel.interrupt_key_sent = false;
    handle_frames(s);
    if (s->guest_is_up) {
        control_transfer(&s->control, &s->channel, fds + POLL_CONTROL);
    }
}

static void begin(Session *s)
{
    const SessionConfig *config = s->config;

    console_init(&s->console, config->vm.arch->firmware_gave_up,
                 config->vm.verbose);
    channel_init(&s->channel, s->qemu.sockets[SOCKET_CHANNEL], true);
    if (config->vm.is_repeatable) {
        s->schedule = (Schedule) {
            config, &s->monitor, s->outcome, on_schedule_started, s
        };
        lockstep_init(&s->lockstep, &s->channel, schedule_abandon,
                      &s->schedule);
        s->lockstep.is_paused = s->snapshot.state == SNAPSHOT_PRESENT;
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
    if (config->boot_limit) {
        s->watchdog = (Watchdog) { s->qemu.pid, config->boot_limit };
        timer_start(&s->watchdog_timer, WATCHDOG_INTERVAL_US, check_boot, s);
    }
    /* A migrated guest has said hello to another launcher. */
    if (vm_has_qemu_option(&config->vm, "incoming")) {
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
    timer_stop(&s->answer_timer);
    timer_stop(&s->watchdog_timer);
    timer_stop(&s->foreground_timer);
    while (!s->interrupted && (streams[STDOUT_FILENO].pending.length ||
                               streams[STDERR_FILENO].pending.length)) {
        g_main_context_iteration(NULL, true);
    }
}

static bool start_qemu(Session *s, GError **error)
{
    VmConfig vm = s->config->vm;
    g_auto(GStrv) plain = cmdline_build(&vm, s->parts);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_auto(GStrv) command = NULL, words = NULL;
    int debugger = vm.gdb ? debugger_listen(s->parts->symbols, error) : -1;

    snapshot_find(&s->snapshot, &vm, s->parts, plain,
                  vm.is_repeatable ? start_schedule : set_clock, s);
    vm.translations = s->snapshot.translations;
    command = cmdline_build(&vm, s->parts);
    g_strv_builder_addv(builder, (const char **)command);
    if (s->snapshot.state == SNAPSHOT_PRESENT) {
        g_strv_builder_add_many(builder, "-incoming", "defer", "-global",
                                "migration.x-map-incoming-ram=on", NULL);
    }
    words = g_strv_builder_end(builder);
    return (!vm.gdb || debugger >= 0) &&
           qemu_start(&s->qemu, words, debugger, error);
}

static void run(Session *s)
{
    begin(s);
    while (!s->guest_is_done) {
        g_main_context_iteration(NULL, true);
        /* The guest's last words may still be in the channel. */
        if (!s->qemu.pid && s->channel.fd < 0) {
            handle_qemu_exit(s);
        }
    }
    s->lockstep.is_paused = true;
    if (s->lockstep.channel && s->guest_is_up) {
        schedule_finish(&s->schedule);
    }
    qemu_stop(&s->qemu, &s->monitor);
    drain_qemu(s);
    flush_output(s);
    terminal_restore();
}

static void free_session(Session *s)
{
    Timer *timers[] = {
        &s->timeout, &s->answer_timer, &s->watchdog_timer,
        &s->foreground_timer, &s->kill_timer, &s->end_timer,
    };

    for (size_t i = 0; i < G_N_ELEMENTS(timers); i++) {
        timer_stop(timers[i]);
    }
    g_clear_handle_id(&s->console_watch, g_source_remove);
    g_source_remove(s->channel_watch);
    g_source_remove(s->signal_watch);
    snapshot_free(&s->snapshot);
    remote_close(&s->remote);
    control_free(&s->control);
    monitor_free(&s->monitor);
    lockstep_free(&s->lockstep);
    channel_free(&s->channel);
    close(s->qemu.sockets[SOCKET_CONSOLE]);
    close(s->qemu.sockets[SOCKET_MONITOR]);
    close(s->signal_fd);
}

bool session_run(const SessionConfig *config, const Parts *parts,
                 Outcome *outcome, GError **error)
{
    Session s = { .config = config, .parts = parts, .outcome = outcome };
    SessionConfig booting = *config;

    s.signal_fd = signals_open(error);
    if (s.signal_fd < 0 ||
        !remote_listen(&s.remote, config, &s.control, &s.monitor, error)) {
        return false;
    }
    if (!start_qemu(&s, error)) {
        remote_close(&s.remote);
        return false;
    }
    outcome_init(outcome);
    outcome->why_unrepeatable = config->why_unrepeatable;
    control_init(&s.control, config);
    run(&s);
    if (s.resumes_anew && outcome->status < 0) {
        outcome_free(outcome);
        free_session(&s);
        return session_run(config, parts, outcome, error);
    }
    if (s.snapshot.state != SNAPSHOT_PRESENT || s.guest_is_up ||
        s.interrupted) {
        outcome_report(outcome, config, &s.channel, &s.console);
        free_session(&s);
        return true;
    }
    snapshot_discard(&s.snapshot);
    outcome_free(outcome);
    free_session(&s);
    report("the snapshot could not be loaded, so the guest boots");
    booting.vm.no_snapshot = true;
    return session_run(&booting, parts, outcome, error);
}
