/*
 * The file that -o names
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/* The static functions that write return 0 or a value of errno. */

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "results/output.h"
#include "util/error.h"

static int errno_of(int result)
{
    return result < 0 ? errno : 0;
}

int output_write_all(int fd, const void *data, size_t size)
{
    while (size) {
        ssize_t length = TEMP_FAILURE_RETRY(write(fd, data, size));

        if (length < 0) {
            return errno;
        }
        data += length;
        size -= length;
    }
    return 0;
}

static int write_all(int fd, const char *text)
{
    return output_write_all(fd, text, strlen(text));
}

int output_open_scratch(GError **error)
{
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp("perfvm-XXXXXX", &path, error);

    if (fd >= 0) {
        unlink(path);
    }
    return fd;
}

char *output_name_of_fd(int fd)
{
    return g_strdup_printf("/proc/%d/fd/%d", getpid(), fd);
}

/* Some file systems report a failed write only now. */
static int finish(int fd, int failure)
{
    int late = errno_of(close(fd));

    return failure ?: late;
}

/* A device, a FIFO, or one of our own descriptors, as /dev/stdout is. */
static bool is_stream(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *directory = realpath(parent, NULL);
    struct stat status;

    return (!stat(path, &status) && !S_ISREG(status.st_mode)) ||
           (directory && g_file_test(path, G_FILE_TEST_IS_SYMLINK) &&
            (g_str_equal(directory, "/dev") ||
             g_str_has_prefix(directory, "/proc/")));
}

static int append(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);

    return errno_of(fd) ?: finish(fd, write_all(fd, text));
}

static int copy_mode(const char *path, int fd)
{
    struct stat status;

    /* Some file systems have no modes to set. */
    return (stat(path, &status) || fchmod(fd, status.st_mode & ALLPERMS)) &&
           errno != ENOENT && errno != EPERM && errno != EACCES ? errno : 0;
}

/* The new file has no name while it is written, if it can do without. */
static int replace(const char *path, const char *text)
{
    g_autofree char *directory = g_path_get_dirname(path);
    g_autofree char *partial = g_strdup_printf(
        "%s/.perfvm-%08x%08x", directory, g_random_int(), g_random_int());
    int nameless = open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    int fd = nameless >= 0 ? nameless :
             open(partial, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    int failure = errno_of(fd) ?: write_all(fd, text) ?: copy_mode(path, fd) ?:
                  errno_of(fsync(fd));

    if (!failure && nameless >= 0) {
        g_autofree char *handle = g_strdup_printf("/proc/self/fd/%d", fd);

        failure = errno_of(linkat(AT_FDCWD, handle, AT_FDCWD, partial,
                                  AT_SYMLINK_FOLLOW));
    }
    failure = failure ?: errno_of(rename(partial, path));
    unlink(partial);
    return finish(fd, failure);
}

/* For a file whose name can't be replaced: first make sure of the room. */
static int overwrite(const char *path, const char *text, off_t old_size)
{
    int fd = open(path, O_RDWR | O_CLOEXEC);
    int failure;

    if (fd < 0) {
        return errno;
    }
    failure = posix_fallocate(fd, 0, strlen(text));
    if (failure) {
        failure = errno_of(ftruncate(fd, old_size)) ?: failure;
    } else {
        failure = write_all(fd, text) ?: errno_of(ftruncate(fd, strlen(text)));
    }
    return finish(fd, failure);
}

/* Unlike realpath(), this finds a target that is yet to be made. */
static char *follow_links(const char *name)
{
    char *path = g_strdup(name), *target;

    for (int i = 0; i < MAXSYMLINKS && (target = g_file_read_link(path, NULL));
         i++) {
        g_autofree char *directory = g_path_get_dirname(path);

        g_free(path);
        path = g_build_filename(*target == '/' ? "" : directory, target, NULL);
        g_free(target);
    }
    return path;
}

/* Signals wait, so that none leaves half of a file. */
static int write_file(const char *name, const char *text)
{
    g_autofree char *path = follow_links(name);
    sigset_t all, mask;
    struct stat status;
    int failure;

    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &mask);
    failure = replace(path, text);
    if ((failure == EACCES || failure == EPERM || failure == EROFS ||
         failure == EBUSY) && !stat(path, &status)) {
        failure = overwrite(path, text, status.st_size);
    }
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return failure;
}

bool output_write(const char *name, const char *text, GError **error)
{
    bool is_stdout = g_str_equal(name, "-");
    struct sigaction ignore = { .sa_handler = SIG_IGN }, before;
    int failure;

    if (!*name) {
        return error_set(error, "-o takes the name of a file, or -, not ''");
    }
    /* A limit on the size of files is then an error like any other. */
    sigaction(SIGXFSZ, &ignore, &before);
    failure = is_stdout ? write_all(STDOUT_FILENO, text) :
              is_stream(name) ? append(name, text) : write_file(name, text);
    sigaction(SIGXFSZ, &before, NULL);
    return !failure || error_set(error, "cannot write %s: %s",
                                 is_stdout ? "standard output" : name,
                                 g_strerror(failure));
}
