/*
 * perfvm ctl: control a run that was started with --name
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/die.h"
#include "cli/interrupt.h"
#include "util/output.h"
#include "results/text.h"
#include "results/totals.h"
#include "session/ctl-client.h"
#include "util/report.h"

#define DEFAULT_TIMEOUT "60"
#define MAX_SECONDS 1e9

static const char usage[] =
    "\n"
    "  perfvm ctl NAME totals [--json] [--interval SECONDS]\n"
    "  perfvm ctl NAME fault KEY=VALUE...\n"
    "  perfvm ctl NAME enable|disable [EVENT]\n"
    "  perfvm ctl NAME snapshot|evlist|ping|stop";

static double parse_seconds(const char *option, const char *text)
{
    char *end;
    double seconds = g_ascii_strtod(text, &end);

    if (*end || !(seconds > 0 && seconds < MAX_SECONDS)) {
        arguments_refuse("%s takes a number of seconds, not %s", option,
                         text_quoted(text));
    }
    return seconds;
}

/*
 * Returns the words in a fixed order: the run's name, the action and its
 * arguments, and last any flags of evlist. Exits on any other flag.
 */
static GStrv order_words(char **given)
{
    static const char *const evlist_flags[] = { "-v", "-g", "-F", NULL };
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_auto(GStrv) flags = NULL;
    bool is_named = false;

    for (; *given && !g_str_equal(*given, "--"); given++) {
        /* A negative number, or a word with a space in it, is not a flag. */
        bool is_flag = g_regex_match_simple("^-(?!\\d*\\.?\\d+$)[^ ]+$", *given,
                                            G_REGEX_RAW, 0);

        g_strv_builder_add(is_flag ? builder : words, *given);
        is_named |= !is_flag;
    }
    if (*given && given[1]) {
        g_strv_builder_addv(words, (const char **)given + 1);
        is_named = true;
    }
    flags = g_strv_builder_end(builder);
    for (char **flag = flags; *flag; flag++) {
        if (!g_strv_contains(evlist_flags, *flag)) {
            arguments_refuse("unknown option among %s", g_strjoinv(" ", flags));
        }
        if (is_named) {
            g_strv_builder_add(words, *flag);
        }
    }
    return g_strv_builder_end(words);
}

static void print(const char *text)
{
    GError *error = NULL;

    die_unless(output_write("-", text, &error), &error);
}

static void list_runs(void)
{
    GError *error = NULL;
    g_auto(GStrv) names = names_in_use(&error);

    die_unless(names, &error);
    for (char **name = names; *name; name++) {
        print(*name);
        print("\n");
    }
}

/* Prints the totals once if @interval is 0, or else until the run ends. */
static void show_totals(const Client *client, bool as_json, double interval)
{
    for (bool is_first = true; is_first || interval; is_first = false) {
        g_autoptr(GError) error = NULL;
        g_autoptr(JsonNode) cpus = client_ask_qemu(client, "totals", &error);
        g_autofree char *text = NULL;

        if (!cpus && !is_first && error->domain == CLIENT_RUN_ENDED) {
            return;
        }
        die_unless(cpus, &error);
        text = as_json ? totals_as_json(cpus, g_get_real_time())
                       : totals_as_text(cpus);
        print(text);
        print(interval && !as_json ? "\n" : "");
        g_usleep(interval * G_USEC_PER_SEC);
    }
}

/* With no setting, an empty one is sent, so that the run lists the faults. */
static void set_faults(const Client *client, char **settings)
{
    do {
        g_autofree char *request = g_strconcat("fault ", *settings, NULL);
        GError *error = NULL;
        g_autoptr(JsonNode) reply = client_ask_qemu(client, request, &error);

        die_unless(reply, &error);
    } while (*settings && *++settings);
}

static int send_perf_command(const Client *client, char **words)
{
    g_autofree char *line = g_strjoinv(" ", words);
    g_autofree char *request = g_strconcat("perf ", line, NULL);
    g_autofree char *action = text_quoted(words[0]);
    GError *error = NULL;
    g_autofree char *reply = client_ask(client, request, &error);

    die_unless(reply, &error);
    if (g_str_equal(reply, "none")) {
        report("%s was sent, but this perf does not acknowledge it", action);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}

int ctl_command(int argc, char **argv)
{
    g_autofree char *interval = NULL, *timeout = NULL;
    gboolean as_json = false;
    const GOptionEntry entries[] = {
        { "json", 0, 0, G_OPTION_ARG_NONE, &as_json,
          "Print the totals as a line of JSON" },
        { "interval", 0, 0, G_OPTION_ARG_FILENAME, &interval,
          "Print the totals until the run ends", "SECONDS" },
        { "timeout", 0, 0, G_OPTION_ARG_FILENAME, &timeout,
          "For an answer (default: " DEFAULT_TIMEOUT ")", "SECONDS" },
        { NULL }
    };
    g_auto(GStrv) others = arguments_parse(
        argv, entries, usage, "Control a run that was started with --name. "
        "With no NAME, list the runs.", NULL);
    g_auto(GStrv) words = order_words(others);
    g_autofree char *shown_name = text_quoted(words[0] ?: "");
    double pause = interval ? parse_seconds("--interval", interval) : 0;
    Client client = {
        words[0], shown_name,
        parse_seconds("--timeout", timeout ?: DEFAULT_TIMEOUT),
    };

    exit_on_interrupt();
    if (!words[0] || !*words[0]) {
        list_runs();
    } else if (!words[1] || (g_str_equal(words[1], "totals") && !words[2])) {
        show_totals(&client, as_json, pause);
    } else if (g_str_equal(words[1], "fault")) {
        set_faults(&client, words + 2);
    } else {
        return send_perf_command(&client, words + 1);
    }
    return EXIT_SUCCESS;
}
