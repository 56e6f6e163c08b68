/*
 * perfvm flamegraph: draw a guest's perf.data
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/die.h"
#include "cli/interrupt.h"
#include "cli/reader.h"
#include "results/flames.h"
#include "results/output.h"
#include "util/report.h"

#define DEFAULT_OUTPUT "flamegraph.svg"

static void end_with_parent(void *unused)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

/* If the run fails it has said why, so exit with its status. */
static Stacks *read_stacks(const char *input, char **run_options)
{
    const char *options[] = { "--no-inline", "--fields", STACKS_FIELDS, NULL };
    g_auto(GStrv) command = reader_command(input, run_options, "script",
                                           options);
    GError *error = NULL;
    Stacks *stacks;
    FILE *script;
    GPid pid;
    int fd, status;

    if (!g_spawn_async_with_pipes(NULL, command, NULL,
                                  G_SPAWN_DO_NOT_REAP_CHILD, end_with_parent,
                                  NULL, &pid, NULL, &fd, NULL, &error)) {
        die_of(error);
    }
    script = fdopen(fd, "r");
    if (!script) {
        die("cannot read from perf script: %s", g_strerror(errno));
    }
    stacks = stacks_read(script, &error);
    if (!stacks) {
        die_of(error);
    }
    fclose(script);
    if (waitpid(pid, &status, 0) < 0) {
        die("cannot wait for perf script: %s", g_strerror(errno));
    }
    if (status) {
        exit(WIFEXITED(status) ? WEXITSTATUS(status)
                               : STATUS_SIGNAL_BASE + WTERMSIG(status));
    }
    return stacks;
}

/* With no @name, the first. */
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

int flamegraph_command(int argc, char **argv)
{
    g_autofree char *input = NULL, *output = NULL, *name = NULL, *title = NULL;
    const GOptionEntry entries[] = {
        READER_INPUT_OPTION(&input),
        { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
          "The graph (default: " DEFAULT_OUTPUT ")", "FILE" },
        { "event", 0, 0, G_OPTION_ARG_FILENAME, &name,
          "What to draw (default: the first that has a sample)", "EVENT" },
        { "title", 0, 0, G_OPTION_ARG_FILENAME, &title,
          "The heading (default: the event)", "TITLE" },
        { NULL }
    };
    g_auto(GStrv) run_options = arguments_parse(
        argv, entries, NULL,
        "Draw a guest's perf.data from 'perf record -g' as a flame graph.",
        READER_NOTES);
    g_autoptr(Stacks) stacks = NULL;
    g_autofree char *svg = NULL;
    GError *error = NULL;
    const Call *event;

    exit_on_interrupt();
    input = input ?: g_strdup(READER_DEFAULT_INPUT);
    output = output ?: g_strdup(DEFAULT_OUTPUT);
    stacks = read_stacks(input, run_options);
    event = choose_event(stacks, name, input);
    svg = flames_draw(event, title && *title ? title : event->name);
    if (!output_write(output, svg, &error)) {
        die_of(error);
    }
    if (!g_str_equal(output, "-")) {
        report("wrote %s", output);
    }
    return EXIT_SUCCESS;
}
