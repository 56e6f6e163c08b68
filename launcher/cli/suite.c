/*
 * perfvm stat --suite: measure each benchmark of a suite
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * Each benchmark is measured by a child process, which resumes the snapshot
 * just as a "perfvm stat" of that one command would.
 */

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/die.h"
#include "cli/harness-command.h"
#include "cli/measure.h"
#include "cli/setup-record.h"
#include "cli/suite-file.h"
#include "cli/suite.h"
#include "results/shorten.h"
#include "util/output.h"
#include "results/text.h"
#include "util/report.h"

#define LOG_TAIL_BYTES 2000
#define PROGRESS_NAME_WIDTH 40
#define CLEAR_LINE "\r\033[K"

typedef struct Job {
    const SuiteEntry *entry;
    Place input;
    pid_t pid;
    int answer, log;
    Result *result;
    int status;
} Job;

static void apply_entry(Run *run, const SuiteEntry *entry)
{
    run->options.session.command = entry->command;
    run->options.session.setup = entry->setup;
    run->options.session.variables = entry->variables;
    run->options.region = entry->region;
    run->options.expected_status = entry->expected_status;
    run->options.benchmark = entry->name;
}

static G_NORETURN void measure_in_child(Run *run, const Job *job)
{
    const char *path = job->entry->input;
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    int input = path ? place_open(&job->input, O_RDONLY) : null;
    int cause = errno, status;
    const char *text;
    Result *result;

    dup2(null, STDOUT_FILENO);
    dup2(job->log, STDERR_FILENO);
    if (input < 0) {
        die("cannot read %s: %s", path, g_strerror(cause));
    }
    dup2(input, STDIN_FILENO);
    apply_entry(run, job->entry);
    run_settle(run);
    result = measure_command(run, &status);
    if (result && outcome_is_whole(&run->outcome)) {
        text = result_to_json(result);
        errno = output_write_all(job->answer, text, strlen(text));
        if (errno) {
            die("cannot write to %s: %s", g_get_tmp_dir(), g_strerror(errno));
        }
    }
    exit(status);
}

static void start_job(Run *run, Job *job)
{
    pid_t parent = getpid();
    GError *error = NULL;

    job->answer = output_open_scratch(&error);
    job->log = error ? -1 : output_open_scratch(&error);
    if (error) {
        die_of(error);
    }
    job->pid = fork();
    if (job->pid < 0) {
        die("cannot fork: %s", g_strerror(errno));
    }
    if (!job->pid) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != parent) {
            _exit(EXIT_FAILURE);
        }
        measure_in_child(run, job);
    }
}

static void show_log(const Job *job)
{
    char tail[LOG_TAIL_BYTES];
    off_t size = lseek(job->log, 0, SEEK_END);
    ssize_t length = pread(job->log, tail, sizeof(tail),
                           MAX(size - LOG_TAIL_BYTES, 0));
    g_autofree char *text = g_utf8_make_valid(tail, MAX(length, 0));
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", 0);

    for (char **line = lines; *line; line++) {
        g_autofree char *shown = text_printable(*line);

        fprintf(stderr, "    %s\n", shown);
    }
}

/*
 * A benchmark that gave no counts is still stored, with its status and set-up.
 */
static Result *empty_result(Run run, const Job *job)
{
    Benchmark *benchmark = benchmark_new("");
    Result *result = g_ptr_array_new();

    apply_entry(&run, job->entry);
    setup_record(benchmark, &run);
    benchmark->status = job->status;
    g_ptr_array_add(benchmark->runs, measurement_new());
    g_ptr_array_add(result, benchmark);
    return result;
}

static void finish_job(const Run *run, Job *job, int wait_status)
{
    g_autofree char *path = output_name_of_fd(job->answer);
    g_autofree char *name = text_quoted(job->entry->name);
    const Benchmark *rest;

    job->pid = 0;
    job->status = status_from_wait(wait_status);
    job->result = result_read(path, NULL);
    if (!job->result) {
        job->status = job->status ?: STATUS_USAGE;
        job->result = empty_result(*run, job);
    }
    rest = job->result->pdata[job->result->len - 1];
    if (job->status) {
        report("%s failed with status %d", name, rest->status);
        show_log(job);
    }
    measure_tell_gaps(rest, name);
    if (*rest->why_unrepeatable &&
        strcmp(rest->why_unrepeatable, REPEATING_TURNED_OFF)) {
        report("%s is not repeatable: %s", name, rest->why_unrepeatable);
    }
    harness_drop_rest(job->result);
    close(job->answer);
    close(job->log);
}

static void run_jobs(Run *run, Job *jobs, size_t count)
{
    bool shows_progress = isatty(STDERR_FILENO);

    signal(SIGCHLD, SIG_DFL);
    for (size_t started = 0, done = 0; done < count;) {
        g_autofree char *name = NULL;
        int wait_status;
        pid_t pid;

        while (started < count && started - done < run->options.jobs) {
            start_job(run, &jobs[started++]);
        }
        name = name_cut(jobs[started - 1].entry->name, PROGRESS_NAME_WIDTH);
        if (shows_progress) {
            fprintf(stderr, "[%zu/%zu] %s", started, count, name);
        }
        pid = wait(&wait_status);
        fputs(shows_progress ? CLEAR_LINE : "", stderr);
        for (Job *job = jobs; job < jobs + started; job++) {
            if (job->pid == pid) {
                finish_job(run, job, wait_status);
                done++;
            }
        }
    }
}

/*
 * A benchmark's dump is named NAME/DUMP, and has the benchmark's thresholds. A
 * name that is already taken gets apostrophes added.
 */
static void add_benchmarks(Result *all, GHashTable *names, const Job *job)
{
    for (size_t i = 0; i < job->result->len; i++) {
        Benchmark *benchmark = job->result->pdata[i];
        g_autoptr(GString) name = g_string_new(job->entry->name);

        if (*benchmark->name) {
            g_string_append_printf(name, "/%s", benchmark->name);
        }
        while (!g_hash_table_add(names, (char *)result_text(name->str))) {
            g_string_append_c(name, '\'');
        }
        benchmark->name = result_text(name->str);
        for (char **text = job->entry->thresholds; *text; text++) {
            g_ptr_array_add(benchmark->thresholds, *text);
        }
        g_ptr_array_add(all, benchmark);
    }
}

/*
 * A crash, a deadlock or a timeout counts as a run: it is the measured
 * program's fault, and so a result for compare to judge.
 */
static bool has_run(const Job *job)
{
    return benchmark_first_run(job->result->pdata[0])->counts->len ||
           job->status == STATUS_TIMEOUT || job->status == STATUS_DEADLOCK ||
           job->status > STATUS_SIGNAL_BASE;
}

Result *suite_measure(Run *run, int *status)
{
    const Options *options = &run->options;
    const SessionConfig *config = &options->session;
    GArray *entries = suite_file_read(options->suite, config->command, options);
    g_autofree Job *jobs = g_new0(Job, entries->len);
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    Result *all = g_ptr_array_new();
    bool has_any_run = false;

    if (config->name || config->control_fd >= 0 || config->vm.qmp ||
        config->vm.gdb || config->schedule_log || options->dry_run) {
        die("--name, --control, --qmp, --gdb, --schedule-log and --dry-run are "
            "for one command, and not for a suite");
    }
    for (size_t i = 0; i < entries->len; i++) {
        const SuiteEntry *entry = &g_array_index(entries, SuiteEntry, i);
        GError *error = NULL;

        jobs[i].entry = entry;
        if (entry->input &&
            !place_find_input(&jobs[i].input, entry->input, &error)) {
            die_of(error);
        }
    }
    run_jobs(run, jobs, entries->len);
    *status = 0;
    for (size_t i = 0; i < entries->len; i++) {
        add_benchmarks(all, names, &jobs[i]);
        has_any_run |= has_run(&jobs[i]);
        *status = *status ?: jobs[i].status;
    }
    return has_any_run ? all : NULL;
}
