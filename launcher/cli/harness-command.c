/*
 * Recognise a benchmark harness's command, and adapt it to be measured
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "cli/codspeed.h"
#include "cli/die.h"
#include "cli/executable.h"
#include "cli/harness-command.h"
#include "protocol/frame.h"
#include "util/paths.h"

#define PYTHON_DIRECTORY OWN_DIRECTORY "/python"
#define PYTHON_PACKAGE PYTHON_DIRECTORY "/perfvm-" PERFVM_VERSION ".dist-info"

/* A @pattern of NULL matches nothing. */
static bool matches(const char *pattern, const GString *text)
{
    g_autoptr(GRegex) regex =
        pattern ? g_regex_new(pattern, G_REGEX_RAW, 0, NULL) : NULL;

    return regex &&
           g_regex_match_full(regex, text->str, text->len, 0, 0, NULL, NULL);
}

static bool is_linked(const HarnessRecipe *recipe, const GString *symbols)
{
    return matches(recipe->symbols[0], symbols) &&
           (!recipe->symbols[1] || matches(recipe->symbols[1], symbols));
}

static void recognise(Region *region, char **command, const GString *symbols)
{
    g_autofree char *joined = g_strjoinv(" ", command);
    g_autoptr(GString) line = g_string_new(joined);

    for (int i = 0; i < HARNESS_KINDS && !region->harness; i++) {
        const HarnessRecipe *recipe = &harness_kinds[i].recipe;

        region->requires_harness = is_linked(recipe, symbols) &&
                                   !matches(recipe->other_use, line);
        if (region->requires_harness || matches(recipe->command, line)) {
            region->harness = &harness_kinds[i];
        }
    }
}

/* Returns the last of @words that is NAME or NAME=..., as @setting is. */
static const char *find_setting(char **words, const char *setting)
{
    size_t length = strcspn(setting, "=");
    const char *found = NULL;

    for (; *words; words++) {
        if (!strncmp(*words, setting, length) &&
            strchr("=", (*words)[length])) {
            found = *words;
        }
    }
    return found;
}

static void add_options(GStrvBuilder *words, const HarnessRecipe *recipe,
                        char **command)
{
    for (int i = 0; i < MAX_DEFAULTS && recipe->options[i]; i++) {
        if (!find_setting(command, recipe->options[i])) {
            g_strv_builder_add(words, recipe->options[i]);
        }
    }
}

/*
 * A harness's options end at its first other argument, so ours come first. A
 * script gets them last, to pass them on.
 */
static GStrv adapt_command(const SessionConfig *config,
                           const HarnessRecipe *recipe, bool is_direct)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    if (recipe->script) {
        g_strv_builder_add_many(words, "/bin/sh", "-c", recipe->script, "sh",
                                NULL);
    }
    g_strv_builder_add(words, config->program ?: config->command[0]);
    if (is_direct) {
        add_options(words, recipe, config->command);
    }
    for (char **word = config->command + 1; *word; word++) {
        if (g_strcmp0(*word, recipe->dropped_option)) {
            g_strv_builder_add(words, *word);
        }
    }
    if (!is_direct) {
        add_options(words, recipe, config->command);
    }
    return g_strv_builder_end(words);
}

static GStrv choose_variables(const SessionConfig *config,
                              const HarnessRecipe *recipe,
                              const GString *symbols)
{
    g_autofree char *memory = g_strdup_printf(
        "%" G_GUINT64_FORMAT "MiB",
        g_ascii_strtoull(config->vm.memory, NULL, 10) / 4 * 3);
    GStrv added = g_new0(char *, MAX_DEFAULTS + 1);

    for (int i = 0; i < MAX_DEFAULTS && recipe->variables[i].setting; i++) {
        const char *symbol = recipe->variables[i].symbol;
        g_autoptr(GString) setting = g_string_new(recipe->variables[i].setting);

        if (!find_setting(config->variables, setting->str) &&
            !find_setting(added, setting->str) &&
            (!symbol || matches(symbol, symbols))) {
            g_string_replace(setting, MOST_MEMORY, memory, 0);
            added[g_strv_length(added)] = g_strdup(setting->str);
        }
    }
    return added;
}

/* As for --env, a name alone stands for the host's variable. */
static const char *value_of(const char *setting)
{
    const char *equals = strchr(setting, '=');

    return equals ? equals + 1 : g_getenv(setting) ?: "";
}

/*
 * The plugin comes as an installed package. If pytest were given its name
 * instead, it would fail wherever a script replaces PYTHONPATH.
 */
static void add_python_plugin(SessionConfig *config)
{
    g_autofree char *source = data_path("data/pytest-plugin.py");
    const char *given = find_setting(config->variables, "PYTHONPATH");
    const char *own = given ? value_of(given) : "";
    g_autofree char *path = g_strconcat(own, own[0] ? ":" : "",
                                        PYTHON_DIRECTORY, NULL);
    g_autoptr(GStrvBuilder) files = g_strv_builder_new();
    g_autofree char *text = NULL;
    GError *error = NULL;

    die_unless(g_file_get_contents(source, &text, NULL, &error), &error);
    g_strv_builder_add_many(
        files, PYTHON_DIRECTORY "/perfvm_pytest.py", text,
        PYTHON_PACKAGE "/METADATA",
        "Name: perfvm\nVersion: " PERFVM_VERSION "\n",
        PYTHON_PACKAGE "/entry_points.txt",
        "[pytest11]\nperfvm = perfvm_pytest\n", NULL);
    config->adapted.files = g_strv_builder_end(files);
    config->adapted.variables = g_environ_setenv(config->adapted.variables,
                                                 "PYTHONPATH", path, true);
}

static void adapt(SessionConfig *config, const HarnessRecipe *recipe,
                  const GString *symbols)
{
    if (recipe->script || recipe->dropped_option || recipe->options[0]) {
        config->adapted.command = adapt_command(config, recipe,
                                                is_linked(recipe, symbols));
    }
    config->adapted.variables = choose_variables(config, recipe, symbols);
    if (recipe->has_python_plugin) {
        add_python_plugin(config);
    }
}

HarnessCommand harness_command_adapt(Options *options)
{
    SessionConfig *config = &options->session;
    Region *region = &options->region;
    HarnessCommand typed = { *region, config->adapted };
    g_autoptr(GString) symbols = NULL;

    /* A user who chooses what to count has no use for the harness's choice. */
    region->finds_harness &= region->collects_at_start &&
                             region->instruments_at_start;
    if (region->finds_harness || region->harness) {
        symbols = executable_read_symbols(config);
    }
    if (region->finds_harness) {
        recognise(region, config->command, symbols);
    }
    if (region->harness) {
        adapt(config, &region->harness->recipe, symbols);
    } else if (region->finds_harness) {
        codspeed_adapt_command(config);
    }
    return typed;
}

void harness_command_restore(Options *options, HarnessCommand typed)
{
    options->region = typed.region;
    options->session.adapted = typed.adapted;
}

void harness_drop_rest(Result *result)
{
    Benchmark *rest = result->pdata[result->len - 1];
    Benchmark *last = result->len > 1 ? result->pdata[result->len - 2] : NULL;

    if (last && benchmark_first_run(last)->iterations) {
        last->notes = rest->notes;
        last->unread = rest->unread;
        last->stacks = rest->stacks;
        g_ptr_array_set_size(result, result->len - 1);
    }
}
