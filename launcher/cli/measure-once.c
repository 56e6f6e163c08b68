/*
 * Run the guest once, with the profiler reading its journal
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "cli/die.h"
#include "cli/failure.h"
#include "cli/measure-once.h"
#include "profiler/process.h"
#include "session/signals.h"
#include "util/report.h"

static void report_lines(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);

    for (char **line = lines; *line; line++) {
        report("%s", *line);
    }
}

Result *measure_once(Run *run)
{
    const Outcome *outcome = &run->outcome;
    SessionConfig *config = &run->options.session;
    GError *error = NULL;
    ProfilerProcess profiler;
    Result *result;

    if (!profiler_process_start(&profiler, &run->options.region,
                                &run->checkout, &error)) {
        die_of(error);
    }
    config->vm.journal = profiler.journal_path;
    config->vm.journals_calls = region_needs_calls(&run->options.region);
    config->vm.journals_kernel = run->options.region.has_kernel_functions;
    config->needs_names_early = *run->options.region.only;
    run_guest(run);
    signals_release();
    result = profiler_process_finish(&profiler, &error);
    if (!result) {
        report_lines(error->message);
        if (run->outcome.status != run->options.expected_status) {
            report("the command ended with status %d", run->outcome.status);
        }
    } else {
        failure_report_stacks(run, result->pdata[result->len - 1]);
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
