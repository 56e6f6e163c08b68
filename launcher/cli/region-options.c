/*
 * The options that choose what perfvm stat counts
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "cli/arguments.h"
#include "cli/die.h"
#include "cli/region-options.h"
#include "results/text.h"

#define MAX_JOBS 1024

static struct {
    char **only, **processes, **threads;
    char *collect, *instrument, *calls, *status, *suite, *jobs, *harness;
    gboolean kernel_functions;
} given;

void region_add_options(GOptionContext *context)
{
    static const GOptionEntry entries[] = {
        { "only", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.only,
          "Count only in this function and its callees; * and ? match",
          "FUNCTION" },
        { "process", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.processes,
          "Count only in the processes of this program", "PATTERN" },
        { "thread", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.threads,
          "Count only in the threads of this name", "PATTERN" },
        { "collect-atstart", 0, 0, G_OPTION_ARG_FILENAME, &given.collect,
          "Whether a thread counts until it toggles", "yes|no" },
        { "instr-atstart", 0, 0, G_OPTION_ARG_FILENAME, &given.instrument,
          "Whether to count before a start request or an enable", "yes|no" },
        { "harness", 0, 0, G_OPTION_ARG_FILENAME, &given.harness,
          "The command's benchmark harness (default: recognise it)",
          "NAME|none" },
        { "calls", 0, 0, G_OPTION_ARG_FILENAME, &given.calls,
          "Find callers and inclusive costs (default: on)", "on|off" },
        { "kernel-functions", 0, 0, G_OPTION_ARG_NONE, &given.kernel_functions,
          "Divide the kernel's work among its own functions too" },
        { "expect-status", 0, 0, G_OPTION_ARG_FILENAME, &given.status,
          "The exit status that is the right one (default: 0)", "N" },
        { "suite", 0, 0, G_OPTION_ARG_FILENAME, &given.suite,
          "Measure this file's benchmarks, or those that follow as patterns",
          "FILE" },
        { "jobs", 0, 0, G_OPTION_ARG_FILENAME, &given.jobs,
          "How many of a suite's benchmarks run at once (default: 1)", "N" },
        { NULL }
    };

    g_option_context_add_main_entries(context, entries, NULL);
}

bool region_parse_switch(const char *what, const char *text)
{
    static const char *const yes[] = { "yes", "on", "true", NULL };
    static const char *const no[] = { "no", "off", "false", NULL };

    if (!g_strv_contains(yes, text) && !g_strv_contains(no, text)) {
        die("%s takes yes or no, or on or off, not %s", what,
            text_quoted(text));
    }
    return g_strv_contains(yes, text);
}

void region_parse_harness(Region *region, const char *what, const char *text)
{
    g_autoptr(GString) names = g_string_new(NULL);

    region->harness = NULL;
    for (int i = 0; i < HARNESS_KINDS; i++) {
        g_string_append_printf(names, "%s, ", harness_kinds[i].name);
        if (g_str_equal(text, harness_kinds[i].name)) {
            region->harness = &harness_kinds[i];
        }
    }
    if (!region->harness && !g_str_equal(text, "none")) {
        die("%s takes %sor none, not %s", what, names->str, text_quoted(text));
    }
    region->requires_harness = region->harness;
    region->finds_harness = false;
}

static GStrv check_patterns(const char *option, GStrv patterns)
{
    for (char **pattern = patterns; pattern && *pattern; pattern++) {
        if (!g_utf8_validate(*pattern, -1, NULL)) {
            die("%s takes a name in UTF-8, not %s", option,
                text_quoted(*pattern));
        }
    }
    return patterns ?: g_new0(char *, 1);
}

void region_apply_options(Options *options)
{
    options->region = (Region) {
        check_patterns("--only", given.only),
        check_patterns("--process", given.processes),
        check_patterns("--thread", given.threads),
        given.collect ? region_parse_switch("--collect-atstart", given.collect)
                      : !given.only,
        region_parse_switch("--instr-atstart", given.instrument ?: "yes"),
        region_parse_switch("--calls", given.calls ?: "on"),
        given.kernel_functions,
        .finds_harness = true,
    };
    if (given.harness) {
        region_parse_harness(&options->region, "--harness", given.harness);
    }
    options->jobs = arguments_parse_number("--jobs", given.jobs ?: "1", 1,
                                           MAX_JOBS);
    if (given.jobs && !given.suite) {
        die("--jobs needs --suite");
    }
    options->expected_status = arguments_parse_number(
        "--expect-status", given.status ?: "0", 0, UINT8_MAX);
    options->suite = given.suite;
}
