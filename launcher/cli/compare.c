/*
 * perfvm compare: show how two results differ, and judge the change
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/die.h"
#include "cli/interrupt.h"
#include "results/formats.h"
#include "util/output.h"
#include "results/text.h"

#define STATUS_REGRESSED 1
#define DEFAULT_FUNCTIONS 20
#define DEFAULT_WIDTH 120
#define NARROWEST 60

static size_t output_width(void)
{
    struct winsize size = { 0 };
    guint64 width = DEFAULT_WIDTH;

    if (!g_ascii_string_to_unsigned(g_getenv("COLUMNS") ?: "", 10, 1, G_MAXINT,
                                    &width, NULL) &&
        !ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_col) {
        width = size.ws_col;
    }
    return MAX(width, NARROWEST);
}

static Criteria parse_criteria(char **thresholds, char **events, int functions)
{
    char *usual[] = { DEFAULT_EVENT, NULL };
    Criteria criteria = {
        g_array_new(false, false, sizeof(Threshold)), g_ptr_array_new(),
        { MAX(functions, 0) }
    };
    GError *error = NULL;

    for (; thresholds && *thresholds; thresholds++) {
        Threshold threshold;

        if (!threshold_parse(*thresholds, &threshold, &error)) {
            die("--threshold %s", error->message);
        }
        g_array_append_val(criteria.thresholds, threshold);
    }
    for (events = events ?: usual; *events; events++) {
        g_ptr_array_add(criteria.events, (char *)threshold_event(*events));
    }
    return criteria;
}

typedef struct Side {
    const char *path;
    Result *result;
    GError *error;
} Side;

static void *read_side(void *opaque)
{
    Side *side = opaque;

    side->result = result_read_all(side->path, &side->error);
    return NULL;
}

/* Parsing takes most of the time, so the two results are read in parallel. */
static void read_sides(Side *base, Side *new)
{
    GThread *thread = g_thread_new("base", read_side, base);

    read_side(new);
    g_thread_join(thread);
    if (base->error || new->error) {
        die_of(base->error ?: new->error);
    }
}

int compare_command(int argc, char **argv)
{
    static const char *const formats[] = {
        "text", "markdown", "json", "html", NULL
    };
    static char **thresholds, **events, *format = "text", *output = "-";
    static int functions = DEFAULT_FUNCTIONS;
    static gboolean allows_missing, is_flat;
    static Comparison comparison;
    const GOptionEntry entries[] = {
        { "threshold", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &thresholds,
          "Exit with 1 if an event grew by more; may be repeated",
          "[BENCHMARK/][EVENT=]PERCENT" },
        { "event", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &events,
          "What to judge (default: " DEFAULT_EVENT "); may be repeated",
          "EVENT" },
        { "allow-missing", 0, 0, G_OPTION_ARG_NONE, &allows_missing,
          "Let a benchmark of the base be missing" },
        { "flat", 0, 0, G_OPTION_ARG_NONE, &is_flat,
          "List each function's own count, whoever's code it is" },
        { "format", 0, 0, G_OPTION_ARG_FILENAME, &format,
          "text (default), markdown, json or html", "FORMAT" },
        { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
          "Write to this file, and not to standard output", "FILE" },
        { "functions", 0, 0, G_OPTION_ARG_INT, &functions,
          "How many to list for a benchmark (default: "
          G_STRINGIFY(DEFAULT_FUNCTIONS) ")", "N" },
        { NULL }
    };
    g_auto(GStrv) paths = arguments_parse_operands(
        argv, entries, "BASE NEW",
        "Show how two results of 'perfvm stat -o' differ, or two folders of "
        "them.");
    Criteria criteria = parse_criteria(thresholds, events, functions);
    g_autofree char *text = NULL;
    GError *error = NULL;
    Side base = { paths[0] }, new = { paths[1] };

    exit_on_interrupt();
    if (!g_strv_contains(formats, format)) {
        arguments_refuse("--format takes text, markdown, json or html, not %s",
                         text_quoted(format));
    }
    criteria.allows_missing = allows_missing;
    criteria.functions.is_flat = is_flat;
    read_sides(&base, &new);
    die_unless(comparison_make(&comparison, base.result, new.result, &criteria,
                               &error), &error);
    text = *format == 't' ? comparison_as_text(&comparison, output_width()) :
           *format == 'm' ? comparison_as_markdown(&comparison) :
           *format == 'j' ? comparison_as_json(&comparison)
                          : comparison_as_html(&comparison, &error);
    die_unless(text && output_write(output, text, &error), &error);
    return comparison_fails(&comparison) ? STATUS_REGRESSED : EXIT_SUCCESS;
}
