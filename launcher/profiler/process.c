/*
 * Run the profiler in a child process, fed through a pipe as the guest runs
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "profiler/process.h"
#include "profiler/profiler.h"
#include "util/output.h"
#include "util/error.h"

#define PIPE_BYTES (1 << 20)
#define READ_BYTES (PIPE_BYTES / 4)
#define MAX_PAYLOAD (16 << 20)

/* The child's exit status says what it has written to the answer pipe. */
enum { ANSWER_IS_RESULT, ANSWER_IS_MESSAGE, NO_ANSWER };

static bool read_chunk(FILE *journal, JournalChunk *chunk)
{
    return fread(chunk, sizeof(*chunk), 1, journal) &&
           chunk->size <= MAX_PAYLOAD &&
           fread(chunk + 1, 1, chunk->size, journal) == chunk->size;
}

/* After an error, this still drains the pipe, so that QEMU doesn't block. */
static Result *profile_journal(Profiler *profiler, int fd, GError **error)
{
    g_autofree JournalChunk *chunk = g_malloc(sizeof(*chunk) + MAX_PAYLOAD);
    FILE *journal = fdopen(fd, "r");

    setvbuf(journal, g_malloc(READ_BYTES), _IOFBF, READ_BYTES);
    while (read_chunk(journal, chunk)) {
        if (!*error) {
            profiler_add_chunk(profiler, chunk, error);
        }
    }
    return *error ? NULL : profiler_finish(profiler, error);
}

static G_NORETURN void run_child(int journal, int answer, const Region *region,
                                 const Checkout *checkout, pid_t parent)
{
    GError *error = NULL;
    const char *text;
    Result *result;
    sigset_t all;

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) {
        _exit(NO_ANSWER);
    }
    result = profile_journal(profiler_new(region, checkout), journal, &error);
    text = result ? result_to_json(result) : error->message;
    if (output_write_all(answer, text, strlen(text))) {
        _exit(NO_ANSWER);
    }
    _exit(result ? ANSWER_IS_RESULT : ANSWER_IS_MESSAGE);
}

bool profiler_process_start(ProfilerProcess *process, const Region *region,
                            const Checkout *checkout, GError **error)
{
    int journal[2], answer[2];
    pid_t parent = getpid();

    if (pipe2(journal, O_CLOEXEC) || pipe2(answer, O_CLOEXEC)) {
        return error_set(error, "cannot create a pipe: %s", g_strerror(errno));
    }
    fcntl(journal[0], F_SETPIPE_SZ, PIPE_BYTES);
    signal(SIGCHLD, SIG_DFL);
    *process = (ProfilerProcess) {
        fork(), journal[1], answer[0], output_name_of_fd(journal[1])
    };
    if (process->pid < 0) {
        return error_set(error, "cannot fork: %s", g_strerror(errno));
    }
    if (!process->pid) {
        close(journal[1]);
        run_child(journal[0], answer[1], region, checkout, parent);
    }
    close(journal[0]);
    close(answer[1]);
    return true;
}

Result *profiler_process_finish(ProfilerProcess *process, GError **error)
{
    g_autofree char *path = output_name_of_fd(process->answer);
    g_autofree char *text = NULL;
    size_t length = 0;
    int status = -1;

    close(process->journal);
    g_file_get_contents(path, &text, &length, NULL);
    close(process->answer);
    waitpid(process->pid, &status, 0);
    if (!status && text) {
        return result_parse(g_steal_pointer(&text), length, "the profile",
                            error);
    }
    if (WIFEXITED(status) && WEXITSTATUS(status) == ANSWER_IS_MESSAGE) {
        error_set(error, "%s", text);
    } else {
        error_set(error, "the command was not measured: reading its code and "
                  "symbols failed (%s)", WIFSIGNALED(status) ?
                  g_strsignal(WTERMSIG(status)) : "no answer");
    }
    return NULL;
}
