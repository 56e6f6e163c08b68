/*
 * Small helpers for files, processes and threads
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guest/util/util.h"

void string_list_append(StringList *list, char *text)
{
    list->items = reallocarray(list->items, list->count + 2, sizeof(char *));
    if (!list->items || !text) {
        fail("out of memory");
    }
    list->items[list->count++] = text;
    list->items[list->count] = NULL;
}

int open_child_signals(void)
{
    sigset_t set;
    int fd;

    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    sigprocmask(SIG_BLOCK, &set, NULL);
    fd = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
    if (fd < 0) {
        fail("the kernel needs CONFIG_SIGNALFD=y");
    }
    return fd;
}

int reap_children(pid_t command, int signals)
{
    struct signalfd_siginfo info;
    int status, result = -1;
    pid_t pid;

    (void)!read(signals, &info, sizeof(info));
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
        if (pid == command) {
            result = status;
        }
    }
    return result;
}

void open_pipe(int *ends)
{
    if (pipe2(ends, O_CLOEXEC)) {
        fail("cannot open a pipe: %s", strerror(errno));
    }
}

bool write_all(int fd, const void *data, size_t length)
{
    while (length) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, data, length));

        if (written < 0) {
            return false;
        }
        data += written;
        length -= written;
    }
    return true;
}

void read_text(char *text, size_t size, const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    ssize_t length;
    int fd;

    va_start(arguments, format);
    vsnprintf(path, sizeof(path), format, arguments);
    va_end(arguments);
    fd = open(path, O_RDONLY | O_CLOEXEC);
    length = read(fd, text, size - 1);
    text[length > 0 ? length : 0] = '\0';
    close(fd);
}

void try_write_file(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);

    if (fd >= 0) {
        (void)!write(fd, text, strlen(text));
        close(fd);
    }
}

bool copy_file(const char *source, const char *target)
{
    int from = open(source, O_RDONLY | O_NONBLOCK | O_CLOEXEC), to;
    ssize_t sent = -1;

    if (from < 0) {
        return false;
    }
    to = creat(target, 0666);
    while (to >= 0 && (sent = sendfile(to, from, NULL, INT_MAX)) > 0) {
        continue;
    }
    close(from);
    return to >= 0 && !close(to) && !sent;
}

void make_directories(const char *path)
{
    char prefix[PATH_MAX];

    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        snprintf(prefix, sizeof(prefix), "%.*s", (int)(end - path), path);
        mkdir(prefix, 0755);
    }
}

int64_t read_clock(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

void start_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    int error = pthread_create(&thread, NULL, run, argument);

    if (error) {
        fail("cannot start a thread: %s", strerror(error));
    }
}
