/*
 * Where perfvm's own files are
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <glib.h>

#include "util/paths.h"

static char *running_program(void)
{
    return g_file_read_link("/proc/self/exe", NULL) ?: g_strdup("perfvm");
}

/*
 * In an archive, /proc/self/exe is the dynamic loader TOP/lib/perfvm, and the
 * launcher is beside it as perfvm.bin. launcher/starter.c explains why.
 */
const char *release_directory(void)
{
    static char *directory;
    g_autofree char *loader = running_program();
    g_autofree char *program = g_strconcat(loader, ".bin", NULL);

    if (!directory && g_file_test(program, G_FILE_TEST_EXISTS)) {
        directory = g_canonicalize_filename("../..", loader);
    }
    return directory;
}

char *own_path(void)
{
    const char *release = release_directory();

    return release ? g_build_filename(release, "perfvm", NULL)
                   : running_program();
}

char *data_path(const char *name)
{
    g_autofree char *program = own_path();
    g_autofree char *directory = g_path_get_dirname(program);
    g_autofree char *installed = g_canonicalize_filename(
        release_directory() ? "source" : PERFVM_DATA_FROM_BINDIR, directory);

    return g_build_filename(g_file_test(installed, G_FILE_TEST_IS_DIR)
                            ? installed : PERFVM_CHECKOUT, name, NULL);
}

bool path_is_within(const char *path, const char *directory)
{
    return g_str_equal(directory, "/") ||
           (g_str_has_prefix(path, directory) &&
            strchr("/", path[strlen(directory)]));
}
