/*
 * perfvm: run a command on an emulated PMU
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/die.h"
#include "util/report.h"
#include "vm/arch.h"

static const struct {
    const char *name;
    const char *arguments;
    const char *summary;
    int (*function)(int argc, char **argv);
} commands[] = {
#define COMMAND(function, ...) { __VA_ARGS__, function##_command },
#include "cli/commands.c.inc"
};

static void print_usage(FILE *stream)
{
    fputs("Usage:\n", stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autofree char *synopsis = g_strjoin(" ", commands[i].name,
                                              commands[i].arguments, NULL);

        fprintf(stream, "  perfvm %-31s  %s\n", synopsis, commands[i].summary);
    }
    fputs("  perfvm --version\n"
          "\n"
          "The current directory is shared with the guest.\n"
          "'perfvm COMMAND --help' lists a command's options.\n", stream);
}

/* If a standard stream is closed, the next file opened would take its place. */
static void fill_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd) {
            die("cannot open /dev/null");
        }
    }
}

int main(int argc, char **argv)
{
    static const char *const help[] = { "help", "--help", "-h", NULL };
    GError *error = NULL;

    fill_closed_streams();
    setlocale(LC_CTYPE, "");
    die_unless(arch_load(&error), &error);
    if (argc < 2) {
        print_usage(stderr);
        return STATUS_USAGE;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_equal(argv[1], commands[i].name)) {
            return commands[i].function(argc - 1, argv + 1);
        }
    }
    if (argc == 3 && g_str_equal(argv[1], STORE_OPTION)) {
        return tools_store_output(argv[2]);
    }
    if (g_str_equal(argv[1], "--version")) {
        puts("perfvm " PERFVM_VERSION);
        return EXIT_SUCCESS;
    }
    if (g_strv_contains(help, argv[1])) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    die("unknown command '%s'; see 'perfvm --help'", argv[1]);
}
