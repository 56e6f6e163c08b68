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

static int append(const Place *place, const char *text)
{
    int fd = place_open(place, O_WRONLY | O_APPEND);

    return errno_of(fd) ?: finish(fd, write_all(fd, text));
}

static int copy_mode(int directory, const char *name, int fd)
{
    struct stat status;

    if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) ||
        !S_ISREG(status.st_mode) || !fchmod(fd, status.st_mode & ALLPERMS)) {
        return 0;
    }
    /* Some file systems have no modes to set. */
    return errno == EPERM || errno == EACCES ? 0 : errno;
}

/* The new file has no name while it is written, if it can do without. */
static int replace_in(int directory, const char *name, const char *text)
{
    g_autofree char *partial = g_strdup_printf(".perfvm-%08x%08x",
                                               g_random_int(), g_random_int());
    int flags = O_WRONLY | O_CLOEXEC;
    int nameless = openat(directory, ".", O_TMPFILE | flags, 0666);
    int fd = nameless >= 0 ? nameless :
             openat(directory, partial, O_CREAT | O_EXCL | flags, 0666);
    int failure = errno_of(fd) ?: write_all(fd, text) ?:
                  copy_mode(directory, name, fd) ?: errno_of(fsync(fd));

    if (!failure && nameless >= 0) {
        g_autofree char *handle = g_strdup_printf("/proc/self/fd/%d", fd);

        failure = errno_of(linkat(AT_FDCWD, handle, directory, partial,
                                  AT_SYMLINK_FOLLOW));
    }
    if (!failure) {
        failure = errno_of(renameat(directory, partial, directory, name));
    }
    unlinkat(directory, partial, 0);
    return finish(fd, failure);
}

static int replace(const Place *place, const char *text)
{
    g_autofree char *name = g_path_get_basename(place->path);
    int directory = place_open_directory(place);

    if (directory < 0) {
        return errno;
    }
    return finish(directory, replace_in(directory, name, text));
}

/* For a file whose name can't be replaced: first make sure of the room. */
static int overwrite(int fd, const char *text)
{
    off_t old_size = lseek(fd, 0, SEEK_END);
    int failure;

    lseek(fd, 0, SEEK_SET);
    failure = posix_fallocate(fd, 0, strlen(text));
    if (failure) {
        failure = errno_of(ftruncate(fd, old_size)) ?: failure;
    } else {
        failure = write_all(fd, text) ?: errno_of(ftruncate(fd, strlen(text)));
    }
    return finish(fd, failure);
}

/* Signals wait, so that none leaves half of a file. */
static int write_file(const Place *place, const char *text)
{
    sigset_t all, mask;
    int failure;

    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &mask);
    failure = replace(place, text);
    if (failure == EACCES || failure == EPERM || failure == EROFS ||
        failure == EBUSY) {
        int fd = place_open(place, O_RDWR);

        failure = fd < 0 ? failure : overwrite(fd, text);
    }
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return failure;
}

static bool is_standard_output(const char *name)
{
    return g_str_equal(name, "-");
}

bool output_find(Output *output, const char *name, GError **error)
{
    *output = (Output) { name, .place.stream = -1 };
    if (!*name) {
        return error_set(error, "-o takes the name of a file, or -, not ''");
    }
    return is_standard_output(name) ||
           place_find_output(&output->place, name, error);
}

bool output_store(Output *output, const char *text, GError **error)
{
    bool is_stdout = is_standard_output(output->name);
    struct sigaction ignore = { .sa_handler = SIG_IGN }, before;
    int failure;

    /* A limit on the size of files is then an error like any other. */
    sigaction(SIGXFSZ, &ignore, &before);
    if (is_stdout) {
        failure = write_all(STDOUT_FILENO, text);
    } else if (output->place.path) {
        failure = write_file(&output->place, text);
    } else {
        failure = append(&output->place, text);
    }
    sigaction(SIGXFSZ, &before, NULL);
    place_free(&output->place);
    return !failure || error_set(error, "cannot write %s: %s",
                                 is_stdout ? "standard output" : output->name,
                                 g_strerror(failure));
}

bool output_write(const char *name, const char *text, GError **error)
{
    Output output;

    return output_find(&output, name, error) &&
           output_store(&output, text, error);
}
