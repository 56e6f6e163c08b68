/*
 * perfvm: run a command on an emulated PMU
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <unistd.h>

#include "cmdline.h"
#include "report.h"
#include "session.h"

static const char usage[] =
    "Usage:\n"
    "  perfvm run [OPTION...] -- COMMAND...   Run a command in a guest\n"
    "  perfvm shell [OPTION...]               Open a shell in a guest\n"
    "\n"
    "The current directory is shared with the guest.\n"
    "'perfvm run --help' lists the options.\n";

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

    options_parse(&options, arguments);
    parts_provide(&parts, &options);
    if (options.dry_run) {
        g_auto(GStrv) command = cmdline_build(&options, &parts);
        g_autofree char *line = cmdline_quote(command);

        puts(line);
        return EXIT_SUCCESS;
    }
    return session_run(&options, &parts);
}

int main(int argc, char **argv)
{
    static const char *const help[] = { "help", "--help", "-h", NULL };

    fill_closed_streams();
    setlocale(LC_CTYPE, "");
    if (argc < 2) {
        fputs(usage, stderr);
        return STATUS_USAGE;
    }
    if (g_str_equal(argv[1], "run") || g_str_equal(argv[1], "shell")) {
        return run(argv + 1);
    }
    if (g_strv_contains(help, argv[1])) {
        fputs(usage, stdout);
        return EXIT_SUCCESS;
    }
    die("unknown command '%s'; see 'perfvm --help'", argv[1]);
}
