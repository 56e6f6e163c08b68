/*
 * End a repeatable run whose threads are all blocked for good
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * The checks follow the guest's clock and tell the host nothing until they find
 * a deadlock, so they repeat with the rest of the run. They get rarer as the
 * run goes on, so that neither a long sleep nor long work has many.
 */

#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "guest/machine/machine.h"
#include "guest/measuring/measuring.h"

#define PF_KTHREAD 0x00200000

#define MIN_INTERVAL SECOND
/* This lets the kernel finish deferred work, such as closing a file. */
#define SETTLING_TIME (100 * MILLISECOND)
#define MAX_THREADS_NAMED 12

/* If two surveys are equal, no thread has run in between. */
typedef struct Survey {
    uint64_t threads, switches;
    pid_t pid;      /* of the last thread that was counted */
} Survey;

static const pid_t *command;
static bool is_measured;

static void sleep_for(int64_t time)
{
    nanosleep(&(struct timespec) { time / SECOND, time % SECOND }, NULL);
}

/* This is far cheaper than a survey, and so disturbs a busy command less. */
static bool is_machine_idle(void)
{
    char text[128];
    int running = 0;

    read_text(text, sizeof(text), "/proc/loadavg");
    sscanf(text, "%*s %*s %*s %d", &running);
    return running == 1;
}

static uint64_t count_switches(const Thread *thread)
{
    char text[8192];
    uint64_t count = 0;

    read_text(text, sizeof(text), "/proc/%d/status", thread->tid);
    sscanf(strstr(text, "\nvoluntary_ctxt_switches:") ?: "", "%*s %lu", &count);
    return count;
}

/* Returns false if the thread is one of the command's, and may yet run. */
static bool survey_thread(Survey *survey, const Thread *thread, bool names_it)
{
    char text[256], name[16] = "", state = '?';
    const char *call;
    unsigned flags = 0;

    read_text(text, sizeof(text), "/proc/%d/task/%d/stat", thread->pid,
              thread->tid);
    sscanf(text, "%*d (%15[^)]", name);
    sscanf(strrchr(text, ')') ?: "", ") %c %*d %*d %*d %*d %*d %u", &state,
           &flags);
    if (thread->pid == getpid() || flags & PF_KTHREAD || state == 'Z') {
        return true;
    }
    if (state != 'S') {
        return false;
    }
    survey->switches += count_switches(thread);
    if (is_measured && thread->pid == *command) {
        return true;
    }
    call = waits_name_endless(thread);
    /* Threads share their files, so those of the first stand for all. */
    if (!call || (thread->pid != survey->pid &&
                  waits_have_async_files(thread))) {
        return false;
    }
    survey->pid = thread->pid;
    if (survey->threads++ < MAX_THREADS_NAMED && names_it) {
        hint("thread %d (%s) waits in %s", thread->tid, name, call);
    }
    return true;
}

/* Returns whether the command has threads, and all wait only for each other. */
static bool survey_threads(Survey *survey, bool names_them)
{
    bool all_wait = true;
    glob_t paths;

    *survey = (Survey) { 0 };
    if (glob("/proc/[0-9]*/task/[0-9]*", 0, NULL, &paths)) {
        return false;
    }
    for (char **path = paths.gl_pathv; all_wait && *path; path++) {
        Thread thread;

        sscanf(*path, "/proc/%d/task/%d", &thread.pid, &thread.tid);
        all_wait = survey_thread(survey, &thread, names_them);
    }
    globfree(&paths);
    return all_wait && survey->threads;
}

static bool is_deadlocked(void)
{
    Survey first, second;

    if (!is_machine_idle() || !survey_threads(&first, false) ||
        waits_have_timer()) {
        return false;
    }
    sleep_for(SETTLING_TIME);
    if (!survey_threads(&second, false) || first.threads != second.threads ||
        first.switches != second.switches) {
        return false;
    }
    /* What is left once the command has ended is about to be killed anyway. */
    return *command && !kill(*command, 0);
}

static void report_deadlock(void)
{
    Survey survey;

    /* With stat, the profiler has each thread's whole stack. */
    if (!is_measured && survey_threads(&survey, true) &&
        survey.threads > MAX_THREADS_NAMED) {
        hint("and %lu more threads wait", survey.threads - MAX_THREADS_NAMED);
    }
    host_send(FRAME_DEADLOCK, 0, NULL, 0);
}

static void *watch(void *unused)
{
    int64_t start = read_clock(CLOCK_MONOTONIC);

    for (;;) {
        sleep_for(MAX(MIN_INTERVAL, (read_clock(CLOCK_MONOTONIC) - start) / 2));
        if (is_deadlocked()) {
            report_deadlock();
            if (is_measured) {
                measure_kill(*command);
            } else {
                kill(-1, SIGKILL);
            }
        }
    }
    return NULL;
}

void deadlock_watch(const pid_t *pid, bool pid_is_supervisor)
{
    command = pid;
    is_measured = pid_is_supervisor;
    if (clock_is_repeatable()) {
        start_thread(watch, NULL);
    }
}
