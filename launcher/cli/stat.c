/*
 * perfvm stat: the host's part
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/stat.h"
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

void stat_prepare(Options *options)
{
    if (options->output && !g_str_equal(options->output, "-")) {
        require_writable(options->output);
    }
    options->findings_fd = open_scratch_file();
    options->profile = name_of_descriptor(open_scratch_file());
}

void stat_finish(const Options *options, const Parts *parts,
                 const Outcome *outcome)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autofree char *findings = name_of_descriptor(options->findings_fd);
    g_autofree char *status = g_strdup_printf("%d", outcome->status ?:
        outcome->outside_signal ? STATUS_SIGNAL_BASE + outcome->outside_signal
                                : 0);
    const char *root = options->root_directory ?: options->root_image;

    g_strv_builder_add_many(words, "stat", options->profile, findings, status,
                            outcome_is_whole(outcome) ? "whole" : "cut",
                            options->output ?: "", options->arch->name,
                            options->cpu ?: options->arch->cpu,
                            options->kernel ?: "stock", root ?: parts->root,
                            NULL);
    g_strv_builder_addv(words, (const char **)options->command);
    tools_execute(g_strv_builder_end(words));
}
