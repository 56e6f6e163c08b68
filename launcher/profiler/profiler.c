/*
 * The process that turns QEMU's journal into a result, as the guest runs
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

#include "profiler/guest-files.h"
#include "profiler/profiler.h"
#include "profiler/replay.h"
#include "results/output.h"
#include "util/error.h"

#define PIPE_BYTES (1 << 20)
#define MAX_PAYLOAD (16 << 20)
/* Of chunks that wait for a file */
#define MAX_BACKLOG (1 << 30)
/* Far more than a guest runs between two looks at a JIT's map */
#define MAX_BACKLOG_FOR_NAME (128 << 20)

/* Its exit statuses */
enum { ANSWER_IS_RESULT, ANSWER_IS_MESSAGE, NO_ANSWER };

typedef struct Chunk {
    JournalChunk header;
    uint64_t payload[];
} Chunk;

typedef struct Backlog {
    GQueue chunks;
    size_t bytes;
} Backlog;

static void work_off(Backlog *backlog)
{
    Chunk *chunk;

    while ((chunk = g_queue_peek_head(&backlog->chunks)) &&
           replay_chunk(&chunk->header, chunk->payload,
                        backlog->bytes < MAX_BACKLOG_FOR_NAME)) {
        backlog->bytes -= chunk->header.size;
        g_free(g_queue_pop_head(&backlog->chunks));
    }
}

static bool take_chunk(Backlog *backlog, const Chunk *chunk, GError **error)
{
    const JournalRequest *request = (const void *)chunk->payload;
    size_t size = chunk->header.size;

    if (chunk->header.type == JOURNAL_REQUEST && size >= sizeof(*request) &&
        request->code == REQUEST_SEND) {
        if (!guest_files_take(request, size - sizeof(*request), error)) {
            return false;
        }
    } else if (backlog->chunks.length ||
               !replay_chunk(&chunk->header, chunk->payload, true)) {
        g_queue_push_tail(&backlog->chunks,
                          g_memdup2(chunk, sizeof(*chunk) + size));
        backlog->bytes += size;
        if (backlog->bytes > MAX_BACKLOG) {
            guest_files_give_up();
        }
    }
    work_off(backlog);
    return true;
}

/* After an error it only drains the pipe, so that the command can go on. */
static Result *read_journal(int fd, GError **error)
{
    static char buffer[PIPE_BYTES / 4];
    g_autofree Chunk *chunk = g_malloc(sizeof(*chunk) + MAX_PAYLOAD);
    FILE *journal = fdopen(fd, "r");
    Backlog backlog = { 0 };

    setvbuf(journal, buffer, _IOFBF, sizeof(buffer));
    while (fread(&chunk->header, sizeof(chunk->header), 1, journal) &&
           chunk->header.size <= MAX_PAYLOAD &&
           fread(chunk->payload, 1, chunk->header.size, journal) ==
           chunk->header.size) {
        if (!*error) {
            take_chunk(&backlog, chunk, error);
        }
    }
    return *error ? NULL : replay_finish(error);
}

static G_NORETURN void serve(int journal, int answer, const Region *region,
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
    replay_init(region, checkout);
    result = read_journal(journal, &error);
    text = result ? result_to_json(result) : error->message;
    _exit(output_write_all(answer, text, strlen(text)) ? NO_ANSWER :
          result ? ANSWER_IS_RESULT : ANSWER_IS_MESSAGE);
}

bool profiler_start(Profiler *profiler, const Region *region,
                    const Checkout *checkout, GError **error)
{
    int journal[2], answer[2];
    pid_t parent = getpid();

    if (pipe2(journal, O_CLOEXEC) || pipe2(answer, O_CLOEXEC)) {
        return error_set(error, "cannot create a pipe: %s", g_strerror(errno));
    }
    fcntl(journal[0], F_SETPIPE_SZ, PIPE_BYTES);
    signal(SIGCHLD, SIG_DFL);
    *profiler = (Profiler) {
        fork(), journal[1], answer[0], output_name_of_fd(journal[1])
    };
    if (profiler->pid < 0) {
        return error_set(error, "cannot fork: %s", g_strerror(errno));
    }
    if (!profiler->pid) {
        close(journal[1]);
        serve(journal[0], answer[1], region, checkout, parent);
    }
    close(journal[0]);
    close(answer[1]);
    return true;
}

Result *profiler_finish(Profiler *profiler, GError **error)
{
    g_autofree char *path = output_name_of_fd(profiler->answer);
    g_autofree char *text = NULL;
    size_t length = 0;
    int status = -1;

    close(profiler->journal);
    g_file_get_contents(path, &text, &length, NULL);
    close(profiler->answer);
    waitpid(profiler->pid, &status, 0);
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
