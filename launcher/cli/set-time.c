/*
 * Find out whether a command runs for a set time, rather than doing set work
 *
 * Slower code then runs less often, so the total says nothing of its cost. A
 * trial on a faster CPU shows that. A trial is unseen: it prints nothing, and
 * what it writes to the shares stays in the guest.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/die.h"
#include "cli/measure-once.h"
#include "cli/set-time.h"
#include "util/output.h"

/* Some loops try 1, 2, 5 and 10 rounds, and might not notice twice the rate. */
#define FAST_GIGAHERTZ 3
/* Timers, JITs and garbage collectors move a count by less than this. */
#define TOLERANCE 0.2
/* A trial may wait for ever for a file that the first run has used up. */
#define PATIENCE_FACTOR 10
#define PATIENCE_SECONDS 30

static void redirect_streams(const FirstRun *first)
{
    const Queue *piped = &first->piped_input;
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    int input = piped->length ? output_open_scratch(NULL) : null;

    if (first->input_start >= 0) {
        lseek(STDIN_FILENO, first->input_start, SEEK_SET);
    } else {
        output_write_all(input, queue_head(piped), piped->length);
        lseek(input, 0, SEEK_SET);
        dup2(input, STDIN_FILENO);
    }
    dup2(null, STDOUT_FILENO);
    dup2(null, STDERR_FILENO);
}

/* A trial needs only instructions, which are quicker to count than the rest. */
static void make_trial(Run *run, const FirstRun *first, uint8_t gigahertz)
{
    SessionConfig *config = &run->options.session;

    config->gigahertz = gigahertz;
    config->discards_writes = true;
    config->timeout = first->seconds * PATIENCE_FACTOR + PATIENCE_SECONDS;
    config->schedule_log = config->vm.qmp = run->parts.model = NULL;
    config->vm.gdb = false;
    run->options.region.keeps_calls = false;
    run->options.region.has_kernel_functions = false;
}

/* Returns the trial's benchmarks by name, or NULL if it measured nothing. */
static GHashTable *run_trial(Run run, const FirstRun *first, uint8_t gigahertz)
{
    GError *error = NULL;
    int answer = output_open_scratch(&error);
    g_autofree char *path = output_name_of_fd(answer);
    pid_t parent = getpid(), child;
    Result *result;

    if (error) {
        die_of(error);
    }
    child = fork();
    if (child < 0) {
        die("cannot fork: %s", g_strerror(errno));
    }
    if (!child) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        redirect_streams(first);
        make_trial(&run, first, gigahertz);
        result = getppid() == parent ? measure_once(&run) : NULL;
        if (result) {
            const char *text = result_to_json(result);

            output_write_all(answer, text, strlen(text));
        }
        _exit(EXIT_SUCCESS);
    }
    waitpid(child, NULL, 0);
    result = result_read(path, NULL);
    close(answer);
    return result ? result_index(result) : NULL;
}

static double work_of(const Benchmark *benchmark)
{
    const Count *count = benchmark ? measurement_find(
        benchmark_first_run(benchmark), DEFAULT_EVENT) : NULL;

    return count ? count->value : 0;
}

static bool agrees(GHashTable *trial, const Result *result)
{
    for (size_t i = 0; i < result->len; i++) {
        const Benchmark *benchmark = result->pdata[i];
        double again = work_of(g_hash_table_lookup(trial, benchmark->name));

        if (fabs(again - work_of(benchmark)) > work_of(benchmark) * TOLERANCE) {
            return false;
        }
    }
    return true;
}

void set_time_check(const Run *run, const FirstRun *first)
{
    const Result *result = first->result;
    const Benchmark *rest = result->pdata[result->len - 1];
    g_autoptr(GHashTable) fast = NULL, normal = NULL;

    if (!rest->watches_clock) {
        return;
    }
    if (!run->options.session.vm.is_repeatable) {
        g_ptr_array_add(rest->notes, "the command keeps reading the clock, and "
                        "only a repeatable run shows if it runs for a set time");
        return;
    }
    fast = run_trial(*run, first, FAST_GIGAHERTZ);
    if (fast && agrees(fast, result)) {
        return;
    }
    /* The cause may also be a file that the first run has changed. */
    normal = fast ? run_trial(*run, first, 1) : NULL;
    if (!normal) {
        g_ptr_array_add(rest->notes, "the command keeps reading the clock, and "
                        "could not run again to show if it runs for a set time");
        return;
    }
    for (size_t i = 0; i < result->len; i++) {
        Benchmark *benchmark = result->pdata[i];

        benchmark->runs_for_set_time =
            work_of(g_hash_table_lookup(fast, benchmark->name)) >
            work_of(g_hash_table_lookup(normal, benchmark->name)) *
            (1 + TOLERANCE);
    }
}
