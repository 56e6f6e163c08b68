/*
 * perfvm stat: the host's part
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/die.h"
#include "cli/run.h"
#include "cli/tools.h"
#include "util/report.h"

/* The report inherits it. Having no name, it can't be left behind. */
static int open_scratch_file(void)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp("perfvm-XXXXXX", &path, &error);

    if (fd < 0) {
        die("%s", error->message);
    }
    unlink(path);
    fcntl(fd, F_SETFD, 0);
    return fd;
}

/* Our process becomes the report's, so the name holds for that too. */
static char *name_of_descriptor(int fd)
{
    return g_strdup_printf("/proc/%d/fd/%d", getpid(), fd);
}

/* Before the run, which may be long. */
static void require_writable(const char *path)
{
    g_autofree char *directory = g_path_get_dirname(path);

    if (!*path) {
        die("-o takes the name of a file, or -, not ''");
    }
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
        die("cannot write %s: it is a directory", path);
    }
    if (access(path, W_OK) && (errno != ENOENT || access(directory, W_OK))) {
        die("cannot write %s: %s", path, g_strerror(errno));
    }
}

/* Makes one run, and adds what the report needs to know of it. */
static void measure(Run *run, GStrvBuilder *runs)
{
    SessionConfig *config = &run->options.session;
    const Outcome *outcome = &run->outcome;

    config->findings_fd = open_scratch_file();
    config->vm.profile = name_of_descriptor(open_scratch_file());
    run_guest(run);
    g_strv_builder_add_many(
        runs, config->vm.profile, name_of_descriptor(config->findings_fd),
        g_strdup_printf("%u", config->seed), outcome->fingerprint ?: "",
        outcome->why_unrepeatable ?: "", NULL);
}

/* Becomes the report, which exits with the run's status unless it fails. */
static G_NORETURN void finish(const Run *run, char **runs)
{
    const Options *options = &run->options;
    const Outcome *outcome = &run->outcome;
    const VmConfig *vm = &options->session.vm;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autofree char *status = g_strdup_printf("%d", outcome->status ?:
        outcome->outside_signal ? STATUS_SIGNAL_BASE + outcome->outside_signal
                                : 0);
    g_autofree char *length = g_strdup_printf("%u", g_strv_length(runs));
    const char *root = vm->root_directory ?: vm->root_image;

    g_strv_builder_add_many(words, "stat", status,
                            outcome_is_whole(outcome) ? "whole" : "cut",
                            options->output ?: "", vm->arch->name,
                            vm->cpu ?: vm->arch->cpu, vm->kernel ?: "stock",
                            root ?: run->parts.root, length, NULL);
    g_strv_builder_addv(words, (const char **)runs);
    g_strv_builder_addv(words, (const char **)options->session.command);
    tools_execute(g_strv_builder_end(words));
}

/* Each run must get the same input, and a pipe has it only once. */
static void rewind_input(off_t start, const Outcome *outcome)
{
    if (start >= 0) {
        lseek(STDIN_FILENO, start, SEEK_SET);
    } else if (outcome->took_input) {
        die("--seeds runs the command several times, so its input must be a "
            "file");
    }
}

int stat_command(int argc, char **argv)
{
    static Run run;
    const Options *options = &run.options;
    g_autoptr(GStrvBuilder) runs = g_strv_builder_new();
    off_t start = lseek(STDIN_FILENO, 0, SEEK_CUR);

    run_prepare(&run, argv);
    if (options->output && !g_str_equal(options->output, "-")) {
        require_writable(options->output);
    }
    measure(&run, runs);
    /* The first failure is the result. */
    for (unsigned int i = 1; i < options->seeds && !run.outcome.status &&
                             outcome_is_whole(&run.outcome); i++) {
        rewind_input(start, &run.outcome);
        run.options.session.seed++;
        measure(&run, runs);
    }
    finish(&run, g_strv_builder_end(runs));
}
