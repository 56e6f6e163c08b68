/*
 * Run a script that uses CodSpeed's plugin as CodSpeed's own runner would
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "cli/codspeed.h"
#include "results/text.h"

#define MAX_SCRIPT_MIB 16

/* Without these, the plugin leaves the benchmarks to run for a set time. */
static char *variables[] = {
    "CODSPEED_ENV=perfvm", "CODSPEED_RUNNER_MODE=simulation", NULL
};

/* The plugin asks for these, and NODE_OPTIONS may not hold most of them. */
static const char *node_flags[] = {
    "--allow-natives-syntax", "--interpreted-frames-native-stack",
    "--hash-seed=1", "--random-seed=1", "--no-opt", "--predictable",
    "--predictable-gc-schedule", "--expose-gc", "--no-concurrent-sweeping",
    "--max-old-space-size=4096", NULL
};

static bool runs_plugin(char **command)
{
    g_autofree char *program = g_path_get_basename(command[0]);
    g_autoptr(GString) script = NULL;
    char **word = command + 1;

    while (*word && **word == '-') {
        word++;
    }
    if (*word && g_str_equal(program, "node") &&
        g_file_test(*word, G_FILE_TEST_IS_REGULAR)) {
        script = text_read_file(*word, MAX_SCRIPT_MIB, NULL);
    }
    return script && strstr(script->str, "withCodSpeed(");
}

/* The user's own flags come after ours, and so they win. */
void codspeed_adapt_command(SessionConfig *config)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    if (!runs_plugin(config->command)) {
        return;
    }
    g_strv_builder_add(builder, config->program ?: config->command[0]);
    g_strv_builder_addv(builder, node_flags);
    g_strv_builder_addv(builder, (const char **)config->command + 1);
    config->adapted.command = g_strv_builder_end(builder);
    config->adapted.variables = g_strdupv(variables);
}
