/*
 * perfvm stat
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/die.h"
#include "cli/measure.h"
#include "cli/suite.h"
#include "results/output.h"
#include "results/spread.h"
#include "results/summary.h"
#include "results/text.h"
#include "util/report.h"

/* Before the run, which may be long. */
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

static void name_c_library(const Result *result, const VmConfig *vm)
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

    for (size_t i = 0; i < benchmark->notes->len; i++) {
        report("%s", (char *)benchmark->notes->pdata[i]);
    }
    if (!*benchmark->why_unrepeatable && first == last) {
        report("seed %u, fingerprint %s", first->seed, first->fingerprint);
    } else if (!*benchmark->why_unrepeatable) {
        report("these are the means of seeds %u to %u", first->seed,
               last->seed);
    } else if (strcmp(benchmark->why_unrepeatable, REPEATING_TURNED_OFF)) {
        report("this run is not repeatable: %s", benchmark->why_unrepeatable);
    }
    if (benchmark->status) {
        report("these are the counts of a command that failed with status %d",
               benchmark->status);
    }
}

static void store(const Result *result, Output *output)
{
    g_autofree char *text = result_to_json(result);
    GError *error = NULL;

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
    Output output;
    bool has_file;
    Result *result;
    int status;

    run_prepare(&run, argv);
    has_file = options->output && !g_str_equal(options->output, "-");
    if (options->output && !output_find(&output, options->output, &error)) {
        die_of(error);
    }
    if (has_file) {
        require_writable(options->output);
    }
    result = options->suite ? suite_measure(&run, &status)
                            : measure_command(&run, &status);
    if (!result) {
        return status;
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
    name_c_library(result, &options->session.vm);
    if (!options->suite) {
        describe_runs(result->pdata[result->len - 1]);
    }
    if (options->output) {
        store(result, &output);
    }
    return status;
}
