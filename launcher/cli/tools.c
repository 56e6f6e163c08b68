/*
 * Hand clean, doctor and selftest over to set-up, in provision/commands
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/die.h"
#include "util/output.h"
#include "util/paths.h"
#include "vm/parts.h"

int tools_command(int argc, char **argv)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autofree char *program = own_path();
    g_autofree char *script = data_path("provision/run-command");
    g_auto(GStrv) command = NULL;
    GError *error = NULL;

    if (release_directory()) {
        release_refuse(argv[0], "Python", &error);
        die_of(error);
    }
    g_strv_builder_add(builder, script);
    g_strv_builder_addv(builder, (const char **)argv);
    command = g_strv_builder_end(builder);
    g_setenv("PERFVM_LAUNCHER", program, true);
    execv(script, command);
    die("cannot run %s: %s", script, g_strerror(errno));
}

int tools_store_output(const char *name)
{
    g_autofree char *text = NULL;
    GError *error = NULL;

    die_unless(g_file_get_contents("/dev/stdin", &text, NULL, &error) &&
               output_write(name, text, &error), &error);
    return EXIT_SUCCESS;
}
