/*
 * Where perfvm's own files are
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <glib.h>

#include "util/paths.h"

char *own_path(void)
{
    return g_file_read_link("/proc/self/exe", NULL) ?: g_strdup("perfvm");
}

char *data_path(const char *name)
{
    g_autofree char *program = own_path();
    g_autofree char *directory = g_path_get_dirname(program);
    g_autofree char *installed =
        g_canonicalize_filename(PERFVM_DATA_FROM_BINDIR, directory);

    return g_build_filename(g_file_test(installed, G_FILE_TEST_IS_DIR)
                            ? installed : PERFVM_CHECKOUT, name, NULL);
}
