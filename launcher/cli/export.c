/*
 * perfvm export: convert a result to the formats of viewers and trackers
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/die.h"
#include "cli/interrupt.h"
#include "cli/stored.h"
#include "results/export.h"
#include "results/thresholds.h"
#include "results/trackers.h"
#include "util/output.h"
#include "util/report.h"

#define FORMATS "callgrind, folded, bencher or github-action-benchmark"

/*
 * The limit on the size of folded stacks, as a multiple of the result's size.
 * Each line repeats all its callers, so deep stacks could take gigabytes.
 */
#define MAX_TIMES_THE_RESULT 10

static char *fold_stacks(const Result *result, const char *event, bool is_whole)
{
    g_autoptr(Stacks) stacks = stacks_new();
    g_autofree char *limit = NULL;
    size_t size = 0;
    Total smallest;
    char *text;

    for (size_t i = 0; i < result->len; i++) {
        size += ((Benchmark *)result->pdata[i])->stored_size;
    }
    text = export_folded(stored_graph(stacks, result, event),
                         is_whole ? SIZE_MAX : MAX_TIMES_THE_RESULT * size,
                         &smallest);
    if (smallest) {
        limit = text_of_total(smallest);
        report("calls that cost less than %s are added up as " OTHER_CALLS
               "; --all-chains keeps them apart", limit);
    }
    return text;
}

typedef struct Export {
    char *format, *event, *pattern;
    gboolean is_whole;
} Export;

static char *convert(const Export *export, const char *path)
{
    const char *format = export->format, *pattern = export->pattern;
    const char *event = export->event && *export->event ?
                        threshold_event(export->event) : NULL;

    if (g_str_equal(format, "bencher")) {
        return tracker_write_bencher(
            stored_read_for_tracker(path, pattern, event), event);
    }
    if (g_str_equal(format, "github-action-benchmark")) {
        return tracker_write_github_action(
            stored_read_for_tracker(path, pattern, event), event);
    }
    if (g_str_equal(format, "folded")) {
        return fold_stacks(stored_read(path, pattern), event, export->is_whole);
    }
    if (!g_str_equal(format, "callgrind")) {
        arguments_refuse("--format takes " FORMATS ", not %s",
                         text_quoted(format));
    }
    if (event) {
        arguments_refuse("--format callgrind has all events, and takes no "
                         "--event");
    }
    return export_callgrind(stored_read(path, pattern));
}

int export_command(int argc, char **argv)
{
    static Export export = { .format = "callgrind" };
    static char *output = "-";
    const GOptionEntry entries[] = {
        { "format", 0, 0, G_OPTION_ARG_FILENAME, &export.format,
          FORMATS " (default: callgrind)", "FORMAT" },
        { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
          "Write to this file, and not to standard output", "FILE" },
        { "event", 0, 0, G_OPTION_ARG_FILENAME, &export.event,
          "Take only this event (default: all, or " DEFAULT_EVENT " if folded)",
          "EVENT" },
        { "all-chains", 0, 0, G_OPTION_ARG_NONE, &export.is_whole,
          "Fold even the smallest chains of calls, at any size" },
        STORED_BENCHMARK_OPTION(&export.pattern),
        { NULL }
    };
    g_auto(GStrv) paths = arguments_parse_operands(
        argv, entries, "RESULT",
        "Convert a result of 'perfvm stat -o' for a viewer, such as "
        "KCachegrind, or a tracker.");
    g_autofree char *text = NULL;
    GError *error = NULL;

    exit_on_interrupt();
    text = convert(&export, paths[0]);
    if (!output_write(output, text, &error)) {
        die_of(error);
    }
    return EXIT_SUCCESS;
}
