/*
 * Measure one command, with each of its seeds
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <unistd.h>

#include "cli/die.h"
#include "cli/measure.h"
#include "cli/setup-record.h"
#include "profiler/profiler.h"
#include "session/signals.h"
#include "util/report.h"

static Result *measure_once(Run *run)
{
    const Outcome *outcome = &run->outcome;
    SessionConfig *config = &run->options.session;
    GError *error = NULL;
    Profiler profiler;
    Result *result;

    if (!profiler_start(&profiler, &run->options.region, &error)) {
        die_of(error);
    }
    config->vm.journal = profiler.journal_path;
    config->vm.journals_calls = region_needs_calls(&run->options.region);
    run_guest(run);
    signals_release();
    result = profiler_finish(&profiler, &error);
    if (!result) {
        report("%s", error->message);
    }
    for (size_t i = 0; result && i < result->len; i++) {
        Benchmark *benchmark = result->pdata[i];
        Measurement *only = benchmark_first_run(benchmark);

        only->seed = config->seed;
        if (outcome->fingerprint && !outcome->why_unrepeatable) {
            only->fingerprint = g_intern_string(outcome->fingerprint);
        } else {
            benchmark->why_unrepeatable = g_intern_string(
                outcome->why_unrepeatable ?: REPEATING_TURNED_OFF);
        }
    }
    return result;
}

/* Each run must get the same input, and a pipe has it only once. */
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
    for (size_t i = 0; i < more->len; i++) {
        Benchmark *benchmark = more->pdata[i];
        Benchmark *same = result_find(all, benchmark->name);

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

static bool has_succeeded(const Outcome *outcome)
{
    return !outcome->status && outcome_is_whole(outcome);
}

Result *measure_command(Run *run, int *status)
{
    const Outcome *outcome = &run->outcome;
    SessionConfig *config = &run->options.session;
    off_t start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    uint32_t first_seed = config->seed;
    Result *all = measure_once(run);

    for (unsigned int i = 1; i < run->options.seeds && all &&
                             has_succeeded(outcome); i++) {
        Result *more;

        rewind_input(start, outcome);
        config->seed++;
        more = measure_once(run);
        if (more && has_succeeded(outcome)) {
            add_runs(all, more);
        } else {
            /* The counts of a failure don't belong with the others. */
            all = more;
        }
    }
    config->seed = first_seed;
    *status = outcome->status ?:
              outcome->outside_signal ?
              STATUS_SIGNAL_BASE + outcome->outside_signal :
              all ? 0 : STATUS_USAGE;
    for (size_t i = 0; all && i < all->len; i++) {
        Benchmark *benchmark = all->pdata[i];

        benchmark->status = *status;
        setup_record(benchmark, run);
    }
    return all;
}
