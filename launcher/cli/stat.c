/*
 * perfvm stat: count a command or a suite, and print and store the result
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/die.h"
#include "cli/harness-command.h"
#include "cli/measure.h"
#include "cli/suite.h"
#include "util/output.h"
#include "results/summary.h"
#include "results/text.h"
#include "util/report.h"

/* Check before the run, so that a long measurement isn't lost to a bad path. */
static void require_writable(const char *path)
{
    g_autofree char *directory = g_path_get_dirname(path);

    if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
        die("cannot write %s: it is a directory", path);
    }
    if (access(path, W_OK) && (errno != ENOENT || access(directory, W_OK))) {
        die("cannot write %s: %s", path, g_strerror(errno));
    }
}

static void report_c_library(const Result *result, const VmConfig *vm)
{
    for (size_t i = 0; i < result->len; i++) {
        FOR_EACH(Setting, library, ((Benchmark *)result->pdata[i])->libraries) {
            if (g_str_has_prefix(library->key, "libc.") ||
                g_str_has_prefix(library->key, "ld-musl")) {
                report("the C library was %s %s (%s)",
                       vm_has_own_root(vm) ? "--root's" : "the guest's",
                       text_printable(library->key),
                       text_printable(library->value));
                return;
            }
        }
    }
    report("no shared C library ran");
}

static void describe_runs(const Benchmark *benchmark)
{
    const Measurement *first = benchmark_first_run(benchmark);
    const Measurement *last = benchmark->runs->pdata[benchmark->runs->len - 1];

    measure_tell_gaps(benchmark, NULL);
    if (!*benchmark->why_unrepeatable && first == last) {
        report("seed %u, fingerprint %s", first->seed, first->fingerprint);
    } else if (!*benchmark->why_unrepeatable) {
        report("these are the means of seeds %u to %u", first->seed,
               last->seed);
    } else if (strcmp(benchmark->why_unrepeatable, REPEATING_TURNED_OFF)) {
        report("this run is not repeatable: %s", benchmark->why_unrepeatable);
    }
    if (benchmark_has_failed(benchmark) && benchmark->expected_status) {
        report("these are the counts of a command that ended with status %d, "
               "and not %d", benchmark->status, benchmark->expected_status);
    } else if (benchmark_has_failed(benchmark)) {
        report("these are the counts of a command that failed with status %d",
               benchmark->status);
    }
}

static void find_checkout(Run *run)
{
    const VmConfig *vm = &run->options.session.vm;

    run->checkout = checkout_find();
    for (int i = 0; i < vm->share_count; i++) {
        g_ptr_array_add(run->checkout.visible, vm->shares[i].host);
    }
    if (vm->root_directory) {
        g_ptr_array_add(run->checkout.visible, vm->root_directory);
    }
}

static void store_result(const Run *run, Result *result, const char *commit,
                         Output *output)
{
    g_autofree char *text = NULL;
    GError *error = NULL;

    ((Benchmark *)result->pdata[0])->commit = commit;
    checkout_identify_sources(&run->checkout, result);
    text = result_to_json(result);
    if (!output_store(output, text, &error)) {
        die_of(error);
    }
}

int stat_command(int argc, char **argv)
{
    static Run run;
    const Options *options = &run.options;
    g_autofree char *tables = NULL;
    GError *error = NULL;
    const char *commit;
    Output output;
    bool has_file;
    Result *result;
    int status;

    run_prepare(&run, argv);
    find_checkout(&run);
    commit = options->output ? checkout_commit(&run.checkout) : NULL;
    has_file = options->output && !g_str_equal(options->output, "-");
    if (options->output && !output_find(&output, options->output, &error)) {
        die_of(error);
    }
    if (has_file) {
        require_writable(options->output);
    }
    result = options->suite ? suite_measure(&run, &status)
                            : measure_command(&run, &status);
    if (!result && options->suite) {
        report("no benchmark could be measured%s%s%s", has_file ? ", so " : "",
               has_file ? options->output : "",
               has_file ? " is left as it was" : "");
    }
    if (!result) {
        return status;
    }
    if (!options->suite) {
        harness_drop_rest(result);
    }
    tables = summary_as_text(result);
    fputs(tables, stderr);
    if (!options->suite && !outcome_is_whole(&run.outcome)) {
        report("the command was cut short, so these counts are not those of a "
               "whole run%s%s%s", has_file ? ", and " : "",
               has_file ? options->output : "",
               has_file ? " is left as it was" : "");
        return status;
    }
    report_c_library(result, &options->session.vm);
    if (!options->suite) {
        describe_runs(result->pdata[result->len - 1]);
    }
    if (options->output) {
        store_result(&run, result, commit, &output);
    }
    return status;
}
