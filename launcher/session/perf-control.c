/*
 * Pass commands to the guest's perf, and its acknowledgements back
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <limits.h>
#include <sys/socket.h>
#include <unistd.h>

#include "protocol/perf-command.h"
#include "session/perf-control.h"
#include "util/report.h"

/*
 * perf treats a pause within a line as the line's end. So a line must reach it
 * in one write, which a FIFO guarantees only up to this size.
 */
#define MAX_LINE PIPE_BUF

/*
 * Entries of Control.owed that are not a client's socket: the command came from
 * --control, or its client has already had the answer.
 */
#define FOR_THE_HOST (-1)
#define ANSWERED (-2)

/*
 * The limit on unanswered commands. All their acknowledgements fit in the
 * stream's window, so the guest never blocks in sending one.
 */
#define MAX_UNDER_WAY (STREAM_WINDOW / 16)

enum { POLL_COMMANDS, POLL_ACKS };

/*
 * Whether "perf stat @words" loses nothing by getting --control. That holds if
 * it runs no program, or if an option makes it wait for a control command or
 * print no user and system times anyway.
 */
static bool stat_tolerates_control(char **words)
{
    static const char pattern[] = "^(-[DIxjpt]|--(delay|interval-print|timeout|"
                                  "field-separator|json|pid|tid))";
    bool may_be_value = false;

    for (; *words && !g_str_equal(*words, "--"); words++) {
        if (**words != '-' && !may_be_value) {
            return false;
        }
        if (g_regex_match_simple(pattern, *words, G_REGEX_RAW, 0)) {
            return true;
        }
        may_be_value = **words == '-' && !strchr(*words, '=');
    }
    return !*words;
}

/*
 * perf stat gets --control only if needed, since it then prints user and system
 * times of 0.
 */
Connection control_connection(const SessionConfig *config)
{
    char **words = config->command + perf_subcommand(config->command);

    if (config->control_fd < 0 && !config->name) {
        return CONTROL_NONE;
    }
    if (words == config->command) {
        return CONTROL_OFFERED;
    }
    if (g_str_equal(*words, "stat")) {
        return config->control_fd >= 0 || stat_tolerates_control(words + 1)
               ? CONTROL_ADDED : CONTROL_WITHHELD;
    }
    return g_str_equal(*words, "record") ? CONTROL_ADDED : CONTROL_OFFERED;
}

void control_init(Control *control, const SessionConfig *config)
{
    *control = (Control) {
        .commands = config->control_fd,
        .acks = config->ack_fd,
        .line = g_string_new(NULL),
    };
}

static void close_client(void *client)
{
    if (GPOINTER_TO_INT(client) >= 0) {
        close(GPOINTER_TO_INT(client));
    }
}

void control_free(Control *control)
{
    g_string_free(control->line, true);
    queue_free(&control->outbox);
    g_queue_clear_full(&control->owed, close_client);
}

void control_submit(Control *control, const char *command, int client)
{
    queue_push(&control->outbox, command, strnlen(command, MAX_LINE - 1));
    queue_push(&control->outbox, "\n", 1);
    g_queue_push_tail(&control->owed, GINT_TO_POINTER(client));
}

static void end_line(Control *control)
{
    if (control->line_is_cut) {
        report("--control: a line was cut to %d bytes", MAX_LINE - 1);
    }
    if (control->line->len) {
        control_submit(control, control->line->str, FOR_THE_HOST);
    }
    g_string_truncate(control->line, 0);
    control->line_is_cut = false;
}

static void read_commands(Control *control)
{
    char data[PIPE_BUF];
    ssize_t length = read(control->commands, data, sizeof(data));

    if (!length || (length < 0 && errno != EAGAIN && errno != EINTR)) {
        end_line(control);
        control->commands = -1;
    }
    for (ssize_t i = 0; i < length; i++) {
        /* perf ends a command at either a newline or a NUL. */
        if (data[i] == '\n' || !data[i]) {
            end_line(control);
        } else if (control->line->len < MAX_LINE - 1) {
            g_string_append_c(control->line, data[i]);
        } else {
            control->line_is_cut = true;
        }
    }
}

static int next_recipient(const Control *control)
{
    return control->owed.head ? GPOINTER_TO_INT(control->owed.head->data)
                              : FOR_THE_HOST;
}

/*
 * Passes on bytes of an acknowledgement, and returns how many were consumed.
 * Bytes that have no recipient are dropped, and count as consumed.
 */
static ssize_t deliver_ack(Control *control, const uint8_t *data, size_t length)
{
    struct pollfd ready = { control->acks, POLLOUT };
    ssize_t written;

    if (next_recipient(control) != FOR_THE_HOST) {
        send(next_recipient(control), data, length, MSG_NOSIGNAL);
        return length;
    }
    if (control->acks < 0) {
        return length;
    }
    if (poll(&ready, 1, 0) <= 0) {
        return 0;
    }
    written = write(control->acks, data, length);
    if (written < 0 && errno != EAGAIN && errno != EINTR) {
        control->acks = -1;
        return length;
    }
    return MAX(written, 0);
}

static void finish_command(Control *control)
{
    static const char no_ack[] = "none";

    if (next_recipient(control) >= 0) {
        send(next_recipient(control), no_ack, strlen(no_ack), MSG_NOSIGNAL);
    }
    if (control->owed.head) {
        close_client(g_queue_pop_head(&control->owed));
    }
}

static void pass_acks(Control *control, Channel *channel)
{
    const Queue *pending = &channel->streams[STREAM_ACK].pending;

    while (pending->length) {
        const uint8_t *data = queue_head(pending);
        size_t length = MIN(pending->length, PIPE_BUF), done = 1;
        const uint8_t *mark = memchr(data, LINE_DONE_MARK, length);

        if (mark == data) {
            finish_command(control);
        } else {
            done = deliver_ack(control, data, mark ? mark - data : length);
        }
        if (!done) {
            return;
        }
        /*
         * A NUL ends an acknowledgement. Close the client now, since perf exits
         * after "stop", and LINE_DONE_MARK may then never come.
         */
        if (!data[done - 1] && next_recipient(control) >= 0) {
            close(next_recipient(control));
            control->owed.head->data = GINT_TO_POINTER(ANSWERED);
        }
        channel_consume(channel, STREAM_ACK, done);
    }
}

void control_prepare_poll(Control *control, Channel *channel,
                          struct pollfd *fds)
{
    Queue *outbox = &control->outbox;
    bool has_acks = channel->streams[STREAM_ACK].pending.length, has_room;

    if (outbox->length) {
        queue_drop(outbox, channel_put(channel, STREAM_CONTROL,
                                       queue_head(outbox), outbox->length));
    }
    has_room = outbox->length < MAX_LINE &&
               control->owed.length < MAX_UNDER_WAY;
    fds[POLL_COMMANDS] = (struct pollfd) {
        has_room ? control->commands : -1, POLLIN
    };
    fds[POLL_ACKS] = (struct pollfd) { has_acks ? control->acks : -1, POLLOUT };
}

void control_transfer(Control *control, Channel *channel,
                      const struct pollfd *fds)
{
    if (fds[POLL_COMMANDS].revents) {
        read_commands(control);
    }
    pass_acks(control, channel);
}
