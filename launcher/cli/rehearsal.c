/*
 * stat --gdb: run the command once beforehand, to learn where it fails
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/die.h"
#include "cli/gdb-script.h"
#include "cli/rehearsal.h"
#include "profiler/process.h"
#include "session/session.h"
#include "session/signals.h"
#include "util/output.h"
#include "util/report.h"

/* Its files stay open for the debugger, until the launcher exits. */
static Postmortem *new_postmortem(void)
{
    Postmortem *postmortem = mmap(NULL, sizeof(*postmortem),
                                  PROT_READ | PROT_WRITE,
                                  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    GError *error = NULL;

    if (postmortem == MAP_FAILED) {
        die("cannot map memory: %s", g_strerror(errno));
    }
    for (size_t i = 0; i < POSTMORTEM_FILES; i++) {
        postmortem->files[i].fd = output_open_scratch(&error);
        if (error) {
            die_of(error);
        }
    }
    return postmortem;
}

static void run_session(const SessionConfig *config, const Parts *parts,
                        Outcome *outcome)
{
    GError *error = NULL;

    if (!session_run(config, parts, NULL, outcome, &error)) {
        die_of(error);
    }
    signals_release();
    if (outcome->outside_signal) {
        exit(STATUS_SIGNAL_BASE + outcome->outside_signal);
    }
}

static void run_with_profiler(const Run *run, Postmortem *postmortem,
                              Outcome *outcome)
{
    SessionConfig config = run->options.session;
    char *none[] = { NULL };
    /* What is counted doesn't change the run, and must not fail this one. */
    Region region = {
        none, none, none, .collects_at_start = true,
        .instruments_at_start = true, .keeps_calls = true,
        .postmortem = postmortem,
    };
    off_t start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    GError *error = NULL;
    ProfilerProcess profiler;

    if (!profiler_process_start(&profiler, &region, &run->checkout, &error)) {
        die_of(error);
    }
    config.vm.gdb = false;
    config.vm.journal = profiler.journal_path;
    config.vm.journals_calls = true;
    run_session(&config, &run->parts, outcome);
    if (!profiler_process_finish(&profiler, &error)) {
        die_of(error);
    }
    if (start >= 0) {
        lseek(STDIN_FILENO, start, SEEK_SET);
    } else if (outcome->took_input) {
        die("stat --gdb runs the command twice, so its input must be a file");
    }
}

/* Returns a descriptor for the stream that was there before. */
static int replace_stream(int stream, int fd)
{
    int old = fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

    dup2(fd, stream);
    close(fd);
    return old;
}

/*
 * Returns where the kernel's callers enter @function, or 0. This takes a run of
 * its own, since a look from inside the command's would change its schedule.
 */
static uint64_t find_in_kernel(const Run *run, const char *function)
{
    g_autofree char *pattern = g_strdup_printf(" %s$", function);
    char *none[] = { NULL };
    char *command[] = { "grep", "-m1", pattern, "/proc/kallsyms", NULL };
    SessionConfig config = {
        run->options.session.vm, command, .variables = none,
        .control_fd = -1, .ack_fd = -1,
    };
    char line[32] = "";
    int answer[2], input, output;
    uint64_t address;
    Outcome outcome;

    if (pipe2(answer, O_CLOEXEC | O_NONBLOCK)) {
        die("cannot create a pipe: %s", g_strerror(errno));
    }
    config.vm.gdb = config.vm.journals_calls = false;
    config.vm.journals_kernel = false;
    config.vm.journal = NULL;
    input = replace_stream(STDIN_FILENO, open("/dev/null", O_RDONLY));
    output = replace_stream(STDOUT_FILENO, answer[1]);
    run_session(&config, &run->parts, &outcome);
    close(replace_stream(STDIN_FILENO, input));
    close(replace_stream(STDOUT_FILENO, output));
    (void)!read(answer[0], line, sizeof(line) - 1);
    close(answer[0]);
    outcome_free(&outcome);
    address = g_ascii_strtoull(line, NULL, 16);
    return address ? address + config.vm.arch->local_entry : 0;
}

static bool has_failed_by_crash(const Run *run, const Outcome *outcome,
                                const Postmortem *postmortem)
{
    return postmortem->has_crashed && !outcome->failure &&
           outcome->status != run->options.expected_status;
}

char *rehearse_for_debugger(const Run *run)
{
    Postmortem *postmortem = new_postmortem();
    GdbPlan plan = { run->options.session.vm.arch, run->parts.symbols,
                     postmortem };
    Outcome outcome;

    report("running the command once, to find where gdb is to stop it");
    run_with_profiler(run, postmortem, &outcome);
    /* A process that has crashed is the likely cause of a later deadlock. */
    plan.is_deadlock = outcome.is_deadlock && !postmortem->has_crashed;
    plan.fatal_signal = outcome.failure ? 0 : outcome.fatal_signal;
    if (outcome.is_deadlock || has_failed_by_crash(run, &outcome, postmortem)) {
        plan.signal_sender = find_in_kernel(run, GDB_SIGNAL_SENDER);
        if (!plan.signal_sender) {
            report("the guest's grep finds no " GDB_SIGNAL_SENDER " in "
                   "/proc/kallsyms, so gdb stops in main instead");
        }
    }
    outcome_free(&outcome);
    return gdb_script_write(&plan);
}
