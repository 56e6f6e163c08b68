/*
 * Tell the user how a measured command has failed, and how to repeat that
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <sys/stat.h>
#include <unistd.h>

#include "cli/failure.h"
#include "results/text.h"
#include "util/report.h"
#include "vm/cmdline.h"

/*
 * Returns how many words the option @word takes up if it must be left out of
 * the command that repeats one seed, or else 0.
 */
static int length_of_dropped(const char *word)
{
    static const char *const dropped[] = {
        "--seed", "--seeds", "--output", "-o", NULL
    };
    g_autofree char *name = g_strndup(word, strcspn(word, "="));

    return g_strv_contains(dropped, name) ? 1 + !strchr(word, '=') : 0;
}

/* Returns a "perfvm stat" command for this run's seed, with @option if any. */
static char *command_for_seed(const Run *run, const char *option)
{
    const Options *options = &run->options;
    const char *alone[] = { options->benchmark, NULL };
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autofree char *seed = g_strdup_printf("%u", options->session.seed);
    g_auto(GStrv) words = NULL;

    g_strv_builder_add_many(builder, "perfvm", "stat", NULL);
    for (char **word = run->arguments + 1; *word;) {
        int dropped = length_of_dropped(*word);

        if (!dropped && !g_str_equal(*word, "--")) {
            g_strv_builder_add(builder, *word);
        }
        word += dropped == 2 && word[1] ? 2 : 1;
    }
    g_strv_builder_add_many(builder, "--seed", seed, option, NULL);
    g_strv_builder_add(builder, "--");
    g_strv_builder_addv(builder, options->benchmark ? alone :
                        (const char **)options->session.command);
    words = g_strv_builder_end(builder);
    return cmdline_quote(words);
}

void failure_report_seed(const Run *run)
{
    g_autofree char *line = command_for_seed(run, NULL);

    report("seed %u failed, and this repeats it: %s", run->options.session.seed,
           line);
}

void failure_suggest_stat(const Run *run)
{
    g_autofree char *line = command_for_seed(run, NULL);

    report("stat shows the stacks, though a race may need --seeds there: %s",
           line);
}

static bool is_input_null(void)
{
    struct stat input, null;

    return !fstat(STDIN_FILENO, &input) && !stat("/dev/null", &null) &&
           S_ISCHR(input.st_mode) && input.st_rdev == null.st_rdev;
}

/* A run that has timed out repeats up to that moment. */
static bool can_be_debugged(const Run *run)
{
    const Outcome *outcome = &run->outcome;
    const VmConfig *vm = &run->options.session.vm;

    return vm->is_repeatable && !vm->gdb && !run->options.suite &&
           !outcome->outside_signal &&
           (!outcome->why_unrepeatable || outcome->status == STATUS_TIMEOUT);
}

/* The end of the input is part of the run, so a terminal can't stand in. */
static void suggest_debugger(const Run *run)
{
    g_autofree char *line = command_for_seed(run, "--gdb");

    report("this stops it in gdb: %s%s", line,
           is_input_null() ? " </dev/null" : "");
}

void failure_report_stacks(const Run *run, Benchmark *rest)
{
    if (run->outcome.status == run->options.expected_status) {
        g_ptr_array_set_size(rest->stacks, 0);
        return;
    }
    for (size_t i = 0; i < rest->stacks->len; i++) {
        g_autofree char *line = text_printable(rest->stacks->pdata[i]);

        report("%s", line);
    }
    if (rest->stacks->len && !region_needs_calls(&run->options.region)) {
        report("--calls on shows the callers too");
    }
    if ((rest->stacks->len || run->options.seeds > 1) && can_be_debugged(run)) {
        suggest_debugger(run);
    }
}
