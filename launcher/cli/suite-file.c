/*
 * Parse the file of benchmarks that --suite names
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "cli/arguments.h"
#include "cli/die.h"
#include "cli/region-options.h"
#include "cli/suite-file.h"
#include "results/text.h"
#include "results/thresholds.h"

#define MAX_SUITE_MIB 4
#define MAX_BENCHMARKS 10000

static const char *const known_keys[] = {
    "command", "input", "only", "collect-atstart", "instr-atstart", "threshold",
    "status", "env", "setup", "harness", NULL
};

/*
 * GKeyFile silently merges repeated groups and keys, which would hide a
 * mistake.
 */
static void refuse_repeats(const char *path, const char *text)
{
    g_autoptr(GHashTable) groups = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) keys = g_hash_table_new(g_str_hash, g_str_equal);
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);

    for (int i = 0; lines[i]; i++) {
        char *line = g_strstrip(lines[i]);

        if (*line == '[') {
            g_hash_table_remove_all(keys);
        } else {
            line[strcspn(line, "=")] = '\0';
        }
        if (*line && *line != '#' &&
            !g_hash_table_add(*line == '[' ? groups : keys, g_strchomp(line))) {
            die("%s:%d: %s is there twice", path, i + 1, text_quoted(line));
        }
        if (g_hash_table_size(groups) > MAX_BENCHMARKS) {
            die("%s has over %d benchmarks", path, MAX_BENCHMARKS);
        }
    }
}

/*
 * Returns the raw value: backslashes belong to the command, and not to
 * GKeyFile.
 */
static char *get_value(GKeyFile *file, const char *group, const char *key)
{
    char *value = g_key_file_get_value(file, group, key, NULL);

    return value ? g_strstrip(value) : NULL;
}

static GStrv get_list(GKeyFile *file, const char *group, const char *key)
{
    g_autofree char *value = get_value(file, group, key);
    g_auto(GStrv) items = g_strsplit(value ?: "", ";", 0);
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();

    for (char **item = items; *item; item++) {
        if (*g_strstrip(*item)) {
            g_strv_builder_add(list, *item);
        }
    }
    return g_strv_builder_end(list);
}

static void get_switch(GKeyFile *file, const char *group, const char *key,
                       const char *where, bool *setting)
{
    g_autofree char *value = get_value(file, group, key);
    g_autofree char *what = g_strconcat(where, ": ", key, NULL);

    if (value) {
        *setting = region_parse_switch(what, value);
    }
}

/* Returns NULL if the key is missing or empty. */
static GStrv get_command(GKeyFile *file, const char *group, const char *key,
                         const char *where)
{
    g_autofree char *value = get_value(file, group, key);
    GError *error = NULL;
    GStrv words = NULL;

    if (value && *value && !g_shell_parse_argv(value, NULL, &words, &error)) {
        die("%s: %s: %s", where, key, text_printable(error->message));
    }
    return words;
}

static GStrv get_variables(GKeyFile *file, const char *group, const char *where,
                           GStrv given)
{
    g_auto(GStrv) own = get_list(file, group, "env");
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();

    for (char **setting = own; *setting; setting++) {
        if (!g_regex_match_simple("^[^=\\s]+(=|$)", *setting, 0, 0)) {
            die("%s: env takes NAME=VALUE or NAME, not %s", where,
                text_quoted(*setting));
        }
    }
    g_strv_builder_addv(all, (const char **)given);
    g_strv_builder_addv(all, (const char **)own);
    return g_strv_builder_end(all);
}

static SuiteEntry read_entry(GKeyFile *file, const char *path, const char *name,
                             const Options *defaults)
{
    g_autofree char *shown = text_printable(name);
    g_autofree char *where = g_strdup_printf("%s: [%s]", path, shown);
    g_autofree char *harness = get_value(file, name, "harness");
    g_autofree char *status = get_value(file, name, "status");
    g_auto(GStrv) keys = g_key_file_get_keys(file, name, NULL, NULL);
    SuiteEntry entry = {
        g_strdup(name), NULL, get_value(file, name, "input"), defaults->region,
        get_list(file, name, "threshold"), defaults->expected_status
    };
    GStrv only = get_list(file, name, "only");
    GError *error = NULL;
    Threshold threshold;

    for (char **key = keys; *key; key++) {
        if (!g_strv_contains(known_keys, *key)) {
            die("%s: %s is none of %s", where, text_quoted(*key),
                g_strjoinv(", ", (char **)known_keys));
        }
    }
    entry.command = get_command(file, name, "command", where);
    if (!entry.command) {
        die("%s has no command", where);
    }
    entry.setup = get_command(file, name, "setup", where);
    entry.variables = get_variables(file, name, where,
                                    defaults->session.variables);
    if (harness) {
        g_autofree char *what = g_strconcat(where, ": harness", NULL);

        region_parse_harness(&entry.region, what, harness);
    }
    for (char **text = entry.thresholds; *text; text++) {
        if (!threshold_parse(*text, &threshold, &error)) {
            die("%s: threshold %s", where, error->message);
        }
    }
    if (status) {
        g_autofree char *what = g_strconcat(where, ": status", NULL);

        entry.expected_status = arguments_parse_number(what, status, 0,
                                                       UINT8_MAX);
    }
    if (*only) {
        entry.region.only = only;
        entry.region.collects_at_start = false;
    }
    get_switch(file, name, "collect-atstart", where,
               &entry.region.collects_at_start);
    get_switch(file, name, "instr-atstart", where,
               &entry.region.instruments_at_start);
    return entry;
}

GArray *suite_file_read(const char *path, char **patterns,
                        const Options *defaults)
{
    GArray *entries = g_array_new(false, false, sizeof(SuiteEntry));
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autofree bool *has_matched = g_new0(bool, g_strv_length(patterns));
    GError *error = NULL;
    g_autoptr(GString) text = text_read_file(path, MAX_SUITE_MIB, &error);
    g_auto(GStrv) names = NULL;

    if (!text) {
        die_of(error);
    }
    /* UTF-16 without a byte order mark can look like UTF-8 with many NULs. */
    if (strlen(text->str) != text->len) {
        die("%s is not text in UTF-8", path);
    }
    refuse_repeats(path, text->str);
    if (!g_key_file_load_from_data(file, text->str, text->len,
                                   G_KEY_FILE_KEEP_TRANSLATIONS, &error)) {
        die("%s: %s", path, text_printable(error->message));
    }
    names = g_key_file_get_groups(file, NULL);
    for (char **name = names; *name; name++) {
        SuiteEntry entry = read_entry(file, path, *name, defaults);
        bool is_chosen = !*patterns;

        for (int i = 0; patterns[i]; i++) {
            if (g_pattern_match_simple(result_text(patterns[i]), *name)) {
                is_chosen = has_matched[i] = true;
            }
        }
        g_array_append_vals(entries, &entry, is_chosen);
    }
    for (int i = 0; patterns[i]; i++) {
        if (!has_matched[i]) {
            die("no benchmark of %s matches %s", path,
                text_quoted(patterns[i]));
        }
    }
    if (!entries->len) {
        die("%s has no benchmark; each starts with a line [NAME]", path);
    }
    return entries;
}
