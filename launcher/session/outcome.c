/*
 * How a run has ended, and what the user is told of it
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "session/outcome.h"
#include "util/report.h"

#define MAX_NOTES 16
#define MAX_CUT_FILES_NAMED 10

void outcome_init(Outcome *outcome)
{
    *outcome = (Outcome) {
        .status = -1, .notes = g_ptr_array_new_with_free_func(g_free),
    };
}

void outcome_free(Outcome *outcome)
{
    g_free(outcome->failure);
    g_free(outcome->fingerprint);
    g_ptr_array_unref(outcome->notes);
}

void outcome_set(Outcome *outcome, int status, const char *failure)
{
    if (outcome->status < 0) {
        outcome->status = status;
        outcome->failure = g_strdup(failure);
    }
}

char *outcome_printable(const char *text, size_t length)
{
    g_autofree char *valid = g_utf8_make_valid(text, length);
    GString *printable = g_string_new(NULL);

    for (const char *c = valid; *c; c = g_utf8_next_char(c)) {
        gunichar character = g_utf8_get_char(c);

        g_string_append_unichar(printable,
                                g_unichar_isprint(character) ? character : '?');
    }
    return g_string_free(printable, false);
}

void outcome_add_hint(Outcome *outcome, const char *text)
{
    if (outcome->notes->len < MAX_NOTES) {
        g_ptr_array_add(outcome->notes, g_strdup(text));
    }
}

void outcome_add_cut_file(Outcome *outcome, const char *path,
                          const char *reason)
{
    g_autofree char *name = outcome_printable(path, strlen(path));

    outcome->has_lost_bytes = true;
    if (outcome->cut_files++ < MAX_CUT_FILES_NAMED) {
        g_ptr_array_add(outcome->notes,
                        g_strdup_printf("cannot store what was written to a "
                                        "mapping of %s: %s", name, reason));
    }
}

static void report_streams(Outcome *outcome, const Channel *channel)
{
    static const char *const actions[STREAM_COUNT] = {
        [STDIN_FILENO] = "read the command's input",
        [STDOUT_FILENO] = "write the command's output",
        [STDERR_FILENO] = "write the command's output",
    };

    for (int i = 0; i < STREAM_COUNT; i++) {
        int error = channel->streams[i].error;
        /* A terminal that hung up, or nohup's closed input, is just EOF. */
        bool is_end = i == STDIN_FILENO && (error == EBADF ||
                      (error == EIO && lseek(i, 0, SEEK_CUR) < 0));

        if (error && error != EPIPE && !is_end) {
            report("cannot %s: %s", actions[i], g_strerror(error));
            outcome->has_lost_bytes = true;
        }
    }
}

/*
 * Like a shell, stay silent about signals that the user or a closed pipe sent.
 */
static void report_fatal_signal(const Outcome *outcome)
{
    int number = outcome->fatal_signal;

    if (number && number != SIGINT && number != SIGPIPE &&
        !outcome->outside_signal && !outcome->failure) {
        report("the command was killed by signal %d (%s)", number,
               g_strsignal(number));
    }
}

static void report_cut_files(const Outcome *outcome)
{
    if (outcome->cut_files > MAX_CUT_FILES_NAMED) {
        report("the same goes for %u more files",
               outcome->cut_files - MAX_CUT_FILES_NAMED);
    }
}

void outcome_report(Outcome *outcome, const SessionConfig *config,
                    const Channel *channel, const Console *console)
{
    g_autofree char *tail = console_tail(console);

    outcome->took_input = channel->streams[STDIN_FILENO].has_sent;
    report_streams(outcome, channel);
    if (outcome->failure && !outcome->is_deadlock && *tail &&
        !config->vm.verbose) {
        report("the console's last lines:");
        fputs(tail, stderr);
    }
    report_fatal_signal(outcome);
    for (unsigned int i = 0; i < outcome->notes->len; i++) {
        report("%s", (char *)outcome->notes->pdata[i]);
    }
    report_cut_files(outcome);
    if (outcome->has_lost_bytes) {
        outcome->status = outcome->status ?: STATUS_USAGE;
    }
    if (outcome->failure) {
        if (console->lacked_memory) {
            report("the guest ran out of memory; --memory SIZE gives it more");
        }
        report("%s", outcome->failure);
    } else if (config->fail_on_warning && *console->warning) {
        report("the guest's kernel warned:");
        fputs(console->warning, stderr);
        outcome->status = STATUS_KERNEL_WARNED;
    }
}

bool outcome_is_whole(const Outcome *outcome)
{
    return !outcome->failure && !outcome->fatal_signal &&
           !outcome->outside_signal && !outcome->has_lost_bytes;
}
