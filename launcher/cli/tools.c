/*
 * The scripts that come with the launcher
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <unistd.h>

#include "cli/tools.h"
#include "util/report.h"

static char *own_path(void)
{
    return g_file_read_link("/proc/self/exe", NULL) ?: g_strdup("perfvm");
}

char *tools_path(const char *script)
{
    g_autofree char *program = own_path();
    g_autofree char *directory = g_path_get_dirname(program);
    g_autofree char *installed = g_canonicalize_filename(
        PERFVM_DATA_FROM_BINDIR "/scripts", directory);

    return g_build_filename(g_file_test(installed, G_FILE_TEST_IS_DIR)
                            ? installed : PERFVM_CHECKOUT "/scripts",
                            script, NULL);
}

void tools_execute(char **arguments)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autofree char *program = own_path();
    g_autofree char *script = tools_path("tools");
    g_auto(GStrv) command = NULL;
    sigset_t none;

    g_strv_builder_add(builder, script);
    g_strv_builder_addv(builder, (const char **)arguments);
    command = g_strv_builder_end(builder);
    g_setenv("PERFVM_LAUNCHER", program, true);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execv(script, command);
    die("cannot run %s: %s", script, g_strerror(errno));
}
