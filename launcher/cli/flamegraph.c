/*
 * perfvm flamegraph: draw a guest's perf.data, or a result of stat
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/die.h"
#include "cli/interrupt.h"
#include "cli/reader.h"
#include "cli/stored.h"
#include "results/stacks.h"
#include "util/output.h"
#include "results/page.h"
#include "util/report.h"

#define TRACE_PERIOD "100"
/*
 * Makes perf show each SPE record as an instruction sample, and again as a
 * sample of each event that the instruction caused.
 */
#define EVERY_SPE_SAMPLE "--itrace=i1ifmtbaM"

static void end_with_parent(void *unused)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

/*
 * Runs perf script in a guest. If that fails, it has already printed the
 * reason, so we only exit with its status.
 */
static Stacks *read_stacks(const Recording *recording, char **run_options)
{
    const char *options[] = {
        "--no-inline", "--fields", STACKS_FIELDS,
        recording->has_trace ? "--itrace=i" TRACE_PERIOD "ig" :
        recording->has_spe ? EVERY_SPE_SAMPLE : NULL, NULL
    };
    g_auto(GStrv) command = reader_command(recording, run_options, "script",
                                           options);
    GError *error = NULL;
    Stacks *stacks;
    FILE *script;
    GPid pid;
    int fd, status;

    die_unless(g_spawn_async_with_pipes(
        NULL, command, NULL, G_SPAWN_DO_NOT_REAP_CHILD, end_with_parent, NULL,
        &pid, NULL, &fd, NULL, &error), &error);
    script = fdopen(fd, "r");
    if (!script) {
        die("cannot read from perf script: %s", g_strerror(errno));
    }
    stacks = stacks_read(script, &error);
    die_unless(stacks, &error);
    fclose(script);
    if (waitpid(pid, &status, 0) < 0) {
        die("cannot wait for perf script: %s", g_strerror(errno));
    }
    if (status) {
        exit(status_from_wait(status));
    }
    return stacks;
}

/* Returns the event called @name, or the first event if there is no name. */
static const Call *choose_event(const Stacks *stacks, const char *name,
                                const char *input)
{
    g_autoptr(GString) names = g_string_new(NULL);

    if (!stacks->events->len) {
        die("%s has no samples", input);
    }
    for (int i = 0; i < stacks->events->len; i++) {
        const Call *event = stacks->events->pdata[i];

        name = name && *name ? name : event->name;
        if (g_str_equal(event->name, name) && event->weight) {
            return event;
        }
        g_string_append_printf(names, "%s%s", i ? ", " : "", event->name);
    }
    die("%s has no samples of %s, only of %s", input, text_quoted(name),
        text_printable(names->str));
}

static void tell_what_is_left_out(const Recording *recording,
                                  const Stacks *stacks, const Call *shown)
{
    if (recording->has_trace) {
        report("the graph has one in " TRACE_PERIOD " of the trace's "
               "instructions");
    }
    for (int i = 0; i < stacks->events->len; i++) {
        const Call *event = stacks->events->pdata[i];
        g_autofree char *name = text_quoted(event->name);

        /* SPE's other events only repeat samples of its instructions. */
        if (event != shown && !recording->has_spe) {
            report("the samples of %s are left out; --event draws them", name);
        }
    }
    if (stacks->unread) {
        report("%zu lines of perf script are left out, as they are no part of "
               "a sample", stacks->unread);
    }
}

/*
 * Tells a result of stat from a perf.data. A directory is a result unless it
 * has the "data" file that perf puts there. A file is a result if it starts
 * like JSON or with a byte order mark, so that a result in the wrong encoding
 * gets the message that says so.
 */
static bool is_result(const char *path)
{
    g_autofree char *data = g_build_filename(path, "data", NULL);
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    char first = 0;

    (void)!pread(fd, &first, 1, 0);
    close(fd);
    return g_file_test(path, G_FILE_TEST_IS_DIR)
           ? !g_file_test(data, G_FILE_TEST_EXISTS)
           : first && strchr("{ \t\r\n\xef\xfe\xff", first);
}

static void draw(const Call *event, const char *title, const char *format,
                 Output *output)
{
    g_autofree char *text = NULL;
    GError *error = NULL;

    if (!event->weight) {
        die("%s is 0, so there is nothing to draw", text_quoted(event->name));
    }
    title = title && *title ? title : event->name;
    text = g_str_equal(format, "svg") ? flames_draw(event, title)
                                      : page_of_graph(event, title, &error);
    die_unless(text && output_store(output, text, &error), &error);
}

int flamegraph_command(int argc, char **argv)
{
    static char *input = READER_DEFAULT_INPUT, *output, *format;
    static char *name, *title, *pattern;
    const GOptionEntry entries[] = {
        READER_INPUT_OPTION(&input),
        { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
          "The graph (default: flamegraph.svg or .html)", "FILE" },
        { "format", 0, 0, G_OPTION_ARG_FILENAME, &format,
          "svg, or html to zoom and search (default: by the file's name)",
          "FORMAT" },
        STORED_BENCHMARK_OPTION(&pattern),
        { "event", 0, 0, G_OPTION_ARG_FILENAME, &name,
          "What to draw (default: the first that has a sample)", "EVENT" },
        { "title", 0, 0, G_OPTION_ARG_FILENAME, &title,
          "The heading (default: the event)", "TITLE" },
        { NULL }
    };
    g_auto(GStrv) run_options = arguments_parse(
        argv, entries, "[RESULT]",
        "Draw a flame graph of a guest's perf.data from 'perf record -g', or "
        "of\na result of 'perfvm stat -o'.",
        READER_NOTES);
    g_autoptr(Recording) recording = NULL;
    g_autoptr(Stacks) stacks = NULL;
    GError *error = NULL;
    const Call *event;
    Output graph;

    exit_on_interrupt();
    format = format ?: g_regex_match_simple("(?i)\\.html?$", output ?: "",
                                            G_REGEX_RAW, 0) ? "html" : "svg";
    if (!g_str_equal(format, "svg") && !g_str_equal(format, "html")) {
        arguments_refuse("--format takes svg or html, not %s",
                         text_quoted(format));
    }
    output = output ?: g_strconcat("flamegraph.", format, NULL);
    die_unless(output_find(&graph, output, &error), &error);
    if (g_strv_length(run_options) == 1 && **run_options != '-') {
        input = g_steal_pointer(run_options);
    }
    die_unless(place_check(input, &error), &error);
    if (is_result(input)) {
        if (*run_options) {
            arguments_refuse("%s is for a recording, not a result",
                             text_quoted(*run_options));
        }
        stacks = stacks_new();
        draw(stored_graph(stacks, stored_read(input, pattern), name), title,
             format, &graph);
    } else {
        recording = reader_open(input);
        if (pattern) {
            arguments_refuse("--benchmark is for a result, not a recording");
        }
        stacks = read_stacks(recording, run_options);
        event = choose_event(stacks, name ?: recording->has_spe ? "instructions"
                                                                : NULL, input);
        draw(event, title, format, &graph);
        tell_what_is_left_out(recording, stacks, event);
    }
    if (!g_str_equal(output, "-")) {
        report("wrote %s", output);
    }
    return EXIT_SUCCESS;
}
