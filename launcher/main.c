/*
 * perfvm: run a command on an emulated PMU
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/stat.h"
#include "cli/tools.h"
#include "session/session.h"
#include "util/report.h"
#include "vm/cmdline.h"

static const char usage[] =
    "Usage:\n"
    "  perfvm run [OPTION...] -- COMMAND...   Run a command in a guest\n"
    "  perfvm shell [OPTION...]               Open a shell in a guest\n"
    "  perfvm stat [OPTION...] -- COMMAND...  Count a command, repeatably\n"
    "  perfvm compare BASE NEW                Compare two results of stat\n"
    "  perfvm report                          Show perf.data as text\n"
    "  perfvm flamegraph                      Draw perf.data as an SVG\n"
    "  perfvm ctl [NAME ACTION...]            Control a run by its --name\n"
    "  perfvm selftest                        Run perf's and Linux's tests\n"
    "  perfvm doctor                          Check the set-up\n"
    "  perfvm clean                           Empty the cache\n"
    "  perfvm --version\n"
    "\n"
    "The current directory is shared with the guest.\n"
    "'perfvm COMMAND --help' lists a command's options.\n";

/* Or the next file that we open would pass for a standard stream. */
static void fill_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd) {
            die("cannot open /dev/null");
        }
    }
}

static int run(char **arguments)
{
    static Options options;
    static Parts parts;
    static Outcome outcome;

    options_parse(&options, arguments);
    parts_provide(&parts, &options);
    if (options.is_stat) {
        stat_prepare(&options);
    }
    if (options.dry_run) {
        g_auto(GStrv) command = cmdline_build(&options, &parts);
        g_autofree char *line = cmdline_quote(command);

        puts(line);
        return EXIT_SUCCESS;
    }
    if (!session_run(&options, &parts, &outcome)) {
        report("the snapshot could not be loaded, so the guest boots");
        options.no_snapshot = true;
        session_run(&options, &parts, &outcome);
    }
    if (options.is_stat) {
        stat_finish(&options, &parts, &outcome);
    }
    return outcome.status;
}

int main(int argc, char **argv)
{
    static const char *const help[] = { "help", "--help", "-h", NULL };
    static const char *const runs[] = { "run", "shell", "stat", NULL };
    static const char *const tools[] = {
        "compare", "report", "flamegraph", "ctl", "selftest", "doctor", "clean",
        NULL
    };

    fill_closed_streams();
    setlocale(LC_CTYPE, "");
    if (argc < 2) {
        fputs(usage, stderr);
        return STATUS_USAGE;
    }
    if (g_strv_contains(runs, argv[1])) {
        return run(argv + 1);
    }
    if (g_strv_contains(tools, argv[1])) {
        tools_execute(argv + 1);
    }
    if (g_str_equal(argv[1], "--version")) {
        puts("perfvm " PERFVM_VERSION);
        return EXIT_SUCCESS;
    }
    if (g_strv_contains(help, argv[1])) {
        fputs(usage, stdout);
        return EXIT_SUCCESS;
    }
    die("unknown command '%s'; see 'perfvm --help'", argv[1]);
}
