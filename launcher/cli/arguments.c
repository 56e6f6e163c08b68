/*
 * Tell a command's own options from the words that it passes on
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * The words are sorted here before GLib parses them. GLib can ignore unknown
 * options, but it would pick our short options out of a word such as
 * -nographic, and it doesn't accept the form -oFILE.
 */

#include "cli/arguments.h"
#include "cli/die.h"
#include "results/text.h"

void arguments_refuse(const char *format, ...)
{
    va_list list;

    va_start(list, format);
    die("%s; see '%s --help'", g_strdup_vprintf(format, list), g_get_prgname());
}

uint32_t arguments_parse_number(const char *what, const char *text,
                                uint32_t min, uint32_t max)
{
    guint64 number;

    if (!g_ascii_string_to_unsigned(text, 10, min, max, &number, NULL)) {
        die("%s takes a number from %u to %u, not %s", what, min, max,
            text_quoted(text));
    }
    return number;
}

/*
 * Returns what follows the option's name in @word, or NULL if it doesn't match.
 */
static const char *match_option(const GOptionEntry *entry, const char *word)
{
    size_t length = strcspn(word, "=");

    if (entry->short_name && word[0] == '-' && word[1] == entry->short_name) {
        return word + 2;
    }
    return g_str_has_prefix(word, "--") &&
           length == 2 + strlen(entry->long_name) &&
           g_str_has_prefix(word + 2, entry->long_name) ? word + length : NULL;
}

/*
 * If @words starts with one of our options, adds it to @ours in its long form.
 * Returns the number of words used, which is 0 for any other word.
 */
static int take_option(GStrvBuilder *ours, const GOptionEntry *entry,
                       char **words)
{
    if (g_str_equal(*words, "-h") || g_str_equal(*words, "--help")) {
        g_strv_builder_add(ours, *words);
        return 1;
    }
    for (; entry->long_name; entry++) {
        const char *rest = match_option(entry, *words), *value;
        g_autofree char *option = NULL;

        if (!rest) {
            continue;
        }
        value = *rest ? rest + (*rest == '=') :
                entry->arg == G_OPTION_ARG_NONE ? NULL : words[1];
        if (value && entry->arg == G_OPTION_ARG_NONE) {
            arguments_refuse("--%s takes no value", entry->long_name);
        }
        option = g_strconcat("--", entry->long_name, value ? "=" : NULL, value,
                             NULL);
        g_strv_builder_add(ours, option);
        return value && !*rest ? 2 : 1;
    }
    return 0;
}

GStrv arguments_parse(char **argv, const GOptionEntry *entries,
                      const char *usage, const char *summary, const char *notes)
{
    g_autoptr(GOptionContext) context = g_option_context_new(usage);
    g_autoptr(GStrvBuilder) ours = g_strv_builder_new();
    g_autoptr(GStrvBuilder) others = g_strv_builder_new();
    g_autofree char *program = g_strconcat("perfvm ", *argv++, NULL);
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) words = NULL;

    g_set_prgname(program);
    g_strv_builder_add(ours, program);
    while (*argv && !g_str_equal(*argv, "--")) {
        int taken = take_option(ours, entries, argv);

        if (!taken) {
            g_strv_builder_add(others, *argv);
        }
        argv += MAX(taken, 1);
    }
    g_strv_builder_addv(others, (const char **)argv);
    words = g_strv_builder_end(ours);
    g_option_context_set_summary(context, summary);
    g_option_context_set_description(context, notes);
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse_strv(context, &words, &error)) {
        arguments_refuse("%s", error->message);
    }
    return g_strv_builder_end(others);
}

GStrv arguments_parse_operands(char **argv, const GOptionEntry *entries,
                               const char *usage, const char *summary)
{
    g_auto(GStrv) words = arguments_parse(argv, entries, usage, summary, NULL);
    g_auto(GStrv) names = g_strsplit(usage, " ", 0);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    bool has_options = true;
    GStrv operands;

    for (char **word = words; *word; word++) {
        if (has_options && g_str_equal(*word, "--")) {
            has_options = false;
        } else if (has_options && **word == '-' && (*word)[1]) {
            arguments_refuse("Unknown option %s", *word);
        } else {
            g_strv_builder_add(builder, *word);
        }
    }
    operands = g_strv_builder_end(builder);
    if (g_strv_length(operands) != g_strv_length(names)) {
        arguments_refuse("the arguments must be %s", usage);
    }
    return operands;
}
