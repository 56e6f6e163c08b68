/*
 * perfvm export: convert a result to the formats of other viewers
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/die.h"
#include "cli/interrupt.h"
#include "cli/stored.h"
#include "results/export.h"
#include "util/output.h"
#include "util/report.h"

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

int export_command(int argc, char **argv)
{
    static char *format = "callgrind", *output = "-", *event, *pattern;
    static gboolean is_whole;
    const GOptionEntry entries[] = {
        { "format", 0, 0, G_OPTION_ARG_FILENAME, &format,
          "callgrind (default) or folded", "FORMAT" },
        { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
          "Write to this file, and not to standard output", "FILE" },
        { "event", 0, 0, G_OPTION_ARG_FILENAME, &event,
          "What folded stacks count (default: " DEFAULT_EVENT ")", "EVENT" },
        { "all-chains", 0, 0, G_OPTION_ARG_NONE, &is_whole,
          "Fold even the smallest chains of calls, at any size" },
        STORED_BENCHMARK_OPTION(&pattern),
        { NULL }
    };
    g_auto(GStrv) paths = arguments_parse_operands(
        argv, entries, "RESULT",
        "Convert a result of 'perfvm stat -o' for KCachegrind and other "
        "viewers.");
    bool is_folded = g_str_equal(format, "folded");
    g_autofree char *text = NULL;
    GError *error = NULL;
    Result *result;

    exit_on_interrupt();
    if (!is_folded && !g_str_equal(format, "callgrind")) {
        arguments_refuse("--format takes callgrind or folded, not %s",
                         text_quoted(format));
    }
    if (!is_folded && event) {
        arguments_refuse("--event is for --format folded; the other has all");
    }
    result = stored_read(paths[0], pattern);
    text = is_folded ? fold_stacks(result, event, is_whole)
                     : export_callgrind(result);
    if (!output_write(output, text, &error)) {
        die_of(error);
    }
    return EXIT_SUCCESS;
}
