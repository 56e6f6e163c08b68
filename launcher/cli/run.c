/*
 * perfvm run, and perfvm shell, which is a run of bash
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stdio.h>

#include "cli/commands.h"
#include "cli/die.h"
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

void run_prepare(Run *run, char **arguments)
{
    GError *error = NULL;

    options_parse(&run->options, arguments);
    if (!parts_provide(&run->parts, &run->options.session.vm, &error)) {
        die_of(error);
    }
    if (!run->options.suite) {
        run_settle(run);
    }
}

void run_guest(Run *run)
{
    const SessionConfig *config = &run->options.session;
    GError *error = NULL;

    if (run->options.dry_run) {
        g_auto(GStrv) command = cmdline_build(&config->vm, &run->parts);
        g_autofree char *line = cmdline_quote(command);

        puts(line);
        exit(EXIT_SUCCESS);
    }
    if (!session_run(config, &run->parts, &run->outcome, &error)) {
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
    /*
     * After a failure print nothing more, so that its cause is the last line.
     */
    if (!run.outcome.failure) {
        report_fingerprint(&run);
    }
    return run.outcome.status;
}
