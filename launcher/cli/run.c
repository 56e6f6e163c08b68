/*
 * perfvm run, and perfvm shell, which is a run of bash
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stdio.h>

#include "cli/commands.h"
#include "cli/die.h"
#include "cli/failure.h"
#include "cli/rehearsal.h"
#include "cli/repeatable.h"
#include "cli/run.h"
#include "cli/shares.h"
#include "session/session.h"
#include "util/report.h"
#include "vm/cmdline.h"

void run_settle(Run *run)
{
    shares_follow_command(&run->options.session);
    repeatable_settle(&run->options.session, &run->parts);
}

static void keep_arguments(Run *run, char **arguments)
{
    unsigned int count = g_strv_length(arguments);
    unsigned int words = g_strv_length(run->options.session.command);

    run->arguments = g_strdupv(arguments);
    run->arguments[count - MIN(words, count - 1)] = NULL;
}

void run_prepare(Run *run, char **arguments)
{
    GError *error = NULL;

    options_parse(&run->options, arguments);
    keep_arguments(run, arguments);
    if (!parts_provide(&run->parts, &run->options.session.vm, &error)) {
        die_of(error);
    }
    if (!run->options.suite) {
        run_settle(run);
    }
}

void run_guest(Run *run)
{
    SessionConfig config = run->options.session;
    g_autofree char *gdb_script = NULL;
    GError *error = NULL;

    if (run->options.dry_run) {
        g_auto(GStrv) command = cmdline_build(&config.vm, &run->parts);
        g_autofree char *line = cmdline_quote(command);

        puts(line);
        exit(EXIT_SUCCESS);
    }
    if (config.is_stat && config.vm.gdb && config.vm.is_repeatable) {
        gdb_script = rehearse_for_debugger(run);
        /* The time that the user spends in gdb must not end the run. */
        config.timeout = 0;
    }
    if (!session_run(&config, &run->parts, gdb_script, &run->outcome, &error)) {
        die_of(error);
    }
}

static void report_fingerprint(const Run *run)
{
    if (run->outcome.why_unrepeatable) {
        report("this run is not repeatable: %s", run->outcome.why_unrepeatable);
    } else if (run->outcome.fingerprint) {
        report("seed %u, fingerprint %s", run->options.session.seed,
               run->outcome.fingerprint);
    }
}

int run_command(int argc, char **argv)
{
    static Run run;

    run_prepare(&run, argv);
    run_guest(&run);
    /* After any other failure print nothing more, so that its cause is last. */
    if (run.outcome.is_deadlock && !run.options.session.is_shell) {
        failure_suggest_stat(&run);
    } else if (!run.outcome.failure) {
        report_fingerprint(&run);
    }
    return run.outcome.status;
}
