/*
 * Measure one command, with each of its seeds
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <unistd.h>

#include "cli/die.h"
#include "cli/failure.h"
#include "cli/harness-command.h"
#include "cli/measure-once.h"
#include "cli/measure.h"
#include "cli/set-time.h"
#include "cli/setup-record.h"
#include "results/text.h"
#include "util/report.h"

/* Every seed must get the same input, so a pipe that was read is an error. */
static void rewind_input(off_t start, const Outcome *outcome)
{
    if (start >= 0) {
        lseek(STDIN_FILENO, start, SEEK_SET);
    } else if (outcome->took_input) {
        die("--seeds runs the command several times, so its input must be a "
            "file");
    }
}

static void add_runs(Result *all, const Result *more)
{
    g_autoptr(GHashTable) index = result_index(all);

    for (size_t i = 0; i < more->len; i++) {
        Benchmark *benchmark = more->pdata[i];
        Benchmark *same = g_hash_table_lookup(index, benchmark->name);

        if (!same) {
            g_ptr_array_insert(all, all->len - 1, benchmark);
            continue;
        }
        g_ptr_array_add(same->runs, benchmark_first_run(benchmark));
        if (*benchmark->why_unrepeatable) {
            same->why_unrepeatable = benchmark->why_unrepeatable;
        }
    }
}

static bool has_succeeded(const Run *run)
{
    return run->outcome.status == run->options.expected_status &&
           outcome_is_whole(&run->outcome);
}

/* Records the status and set-up, which all of a run's benchmarks share. */
static void record_run_details(Result *all, const Run *run, int status)
{
    Benchmark *rest = all->pdata[all->len - 1];

    setup_record(rest, run);
    for (size_t i = 0; i < all->len; i++) {
        Benchmark *benchmark = all->pdata[i];

        benchmark->status = status;
        benchmark->expected_status = run->options.expected_status;
        benchmark->command = rest->command;
        benchmark->setup = rest->setup;
        benchmark->libraries = rest->libraries;
    }
}

static Result *measure_first_seed(Run *run, off_t input_start)
{
    FirstRun first = { .input_start = input_start };
    int64_t start = g_get_monotonic_time();

    run->options.session.input_copy = input_start < 0 ? &first.piped_input
                                                      : NULL;
    first.result = measure_once(run);
    first.seconds = (g_get_monotonic_time() - start) / (double)G_USEC_PER_SEC;
    run->options.session.input_copy = NULL;
    if (first.result && has_succeeded(run)) {
        set_time_check(run, &first);
    }
    queue_free(&first.piped_input);
    return first.result;
}

/* Stops at the first seed that fails, and returns only that seed's counts. */
static Result *measure_seeds(Run *run)
{
    SessionConfig *config = &run->options.session;
    off_t start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    Result *all = NULL;

    for (unsigned int i = 0; i < run->options.seeds; i++) {
        Result *result;

        if (all) {
            rewind_input(start, &run->outcome);
            config->seed++;
        }
        result = all ? measure_once(run) : measure_first_seed(run, start);
        if (!result || !has_succeeded(run)) {
            if (run->options.seeds > 1 && !run->outcome.outside_signal) {
                failure_report_seed(run);
            }
            return result;
        }
        if (all) {
            add_runs(all, result);
        } else {
            all = result;
        }
    }
    return all;
}

/* A command that catches our signal and exits with 0 was still interrupted. */
static int command_status(const Outcome *outcome)
{
    if (!outcome->status && outcome->outside_signal) {
        return STATUS_SIGNAL_BASE + outcome->outside_signal;
    }
    return outcome->status;
}

Result *measure_command(Run *run, int *status)
{
    uint32_t first_seed = run->options.session.seed;
    HarnessCommand typed = harness_command_adapt(&run->options);
    Result *all = measure_seeds(run);

    harness_command_restore(&run->options, typed);
    run->options.session.seed = first_seed;
    *status = command_status(&run->outcome);
    if (all) {
        record_run_details(all, run, *status);
        if (outcome_is_whole(&run->outcome)) {
            *status = benchmark_exit_status(all->pdata[0]);
        }
    } else if (!*status || has_succeeded(run)) {
        /* The command's status would hide that nothing was measured. */
        *status = STATUS_USAGE;
    }
    return all;
}

void measure_tell_gaps(const Benchmark *benchmark, const char *name)
{
    for (size_t i = 0; i < benchmark->notes->len; i++) {
        report("%s%s%s", name ?: "", name ? ": " : "",
               (char *)benchmark->notes->pdata[i]);
    }
    FOR_EACH(Setting, file, benchmark->unread) {
        g_autofree char *shown = text_printable(file->key);

        report("%s%scannot read all the debug data of %s: %s", name ?: "",
               name ? ": " : "", shown, file->value);
    }
}
