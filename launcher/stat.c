/*
 * perfvm stat: the host's part
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#include "channel/frame.h"
#include "report.h"
#include "shares.h"
#include "stat.h"
#include "tools.h"

static char *scratch;

static int remove_entry(const char *path, const struct stat *status, int type,
                        struct FTW *position)
{
    remove(path);
    return 0;
}

/* Unless the report takes it over, which doesn't come back to exit(). */
static void remove_scratch(void)
{
    nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

/* Before the run, which may be long. */
static void require_writable(const char *path)
{
    g_autofree char *directory = g_path_get_dirname(path);

    if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
        die("cannot write %s: it is a directory", path);
    }
    if (access(g_file_test(path, G_FILE_TEST_EXISTS) ? path : directory,
               W_OK)) {
        die("cannot write %s: %s", path, g_strerror(errno));
    }
}

void stat_prepare(Options *options)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *findings = NULL;

    if (options->output && !g_str_equal(options->output, "-")) {
        require_writable(options->output);
    }
    scratch = g_dir_make_tmp("perfvm-XXXXXX", &error);
    if (!scratch) {
        die("%s", error->message);
    }
    atexit(remove_scratch);
    findings = g_build_filename(scratch, "guest", NULL);
    g_mkdir_with_parents(findings, 0700);
    shares_add(options, findings, FINDINGS_PATH, false);
    options->profile = g_build_filename(scratch, "profile", NULL);
}

void stat_finish(const Options *options, const Parts *parts, int status)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autofree char *number = g_strdup_printf("%d", status);
    const char *root = options->root_directory ?: options->root_image;

    g_strv_builder_add_many(words, "stat", scratch, number,
                            options->output ?: "", options->arch->name,
                            options->cpu ?: options->arch->cpu,
                            options->kernel ?: "stock", root ?: parts->root,
                            NULL);
    g_strv_builder_addv(words, (const char **)options->command);
    tools_execute(g_strv_builder_end(words));
}
