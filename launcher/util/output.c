/*
 * Write files: what -o names, and the launcher's own files in the cache
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/output.h"
#include "util/error.h"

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

/* The functions that write return 0 or an errno, as output_write_all() does. */

/* Some file systems report a failed write only when the file is closed. */
static int close_written(int fd, int failure)
{
    if (close(fd) && !failure) {
        return errno;
    }
    return failure;
}

static int append_to_stream(const Place *place, const char *text)
{
    int fd = place_open(place, O_WRONLY | O_APPEND);

    if (fd < 0) {
        return errno;
    }
    return close_written(fd, output_write_all(fd, text, strlen(text)));
}

/* Fills @fd, which is about to be renamed to @name. */
static int write_replacement(int fd, int directory, const char *name,
                             const char *text)
{
    int failure = output_write_all(fd, text, strlen(text));
    struct stat old;

    if (failure) {
        return failure;
    }
    if (fstatat(directory, name, &old, AT_SYMLINK_NOFOLLOW) ||
        !S_ISREG(old.st_mode)) {
        return 0;
    }
    /* A file system that has no modes refuses this, which does no harm. */
    if (fchmod(fd, old.st_mode & ALLPERMS) && errno != EPERM &&
        errno != EACCES) {
        return errno;
    }
    /* Without this, a crash could lose both the old text and the new. */
    return fsync(fd) ? errno : 0;
}

/*
 * g_file_set_contents() won't do here. It takes a path, in which a guest could
 * have put a link, and its errors name the temporary file and hide the errno.
 */
static int replace_file(const Place *place, const char *text)
{
    g_autofree char *name = g_path_get_basename(place->path);
    g_autofree char *temporary =
        g_strdup_printf(".perfvm-%08x%08x", g_random_int(), g_random_int());
    int directory = place_open_directory(place);
    int fd, failure;

    if (directory < 0) {
        return errno;
    }
    fd = openat(directory, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                0666);
    if (fd < 0) {
        return close_written(directory, errno);
    }
    failure = close_written(fd, write_replacement(fd, directory, name, text));
    if (!failure && renameat(directory, temporary, directory, name)) {
        failure = errno;
    }
    if (failure) {
        unlinkat(directory, temporary, 0);
    }
    close(directory);
    return failure;
}

/* The space is reserved first, so that a full disk leaves the old text. */
static int overwrite_file(int fd, const char *text)
{
    off_t old_size = lseek(fd, 0, SEEK_END);
    size_t size = strlen(text);
    int failure = posix_fallocate(fd, 0, size);

    if (!failure) {
        lseek(fd, 0, SEEK_SET);
        failure = output_write_all(fd, text, size);
    }
    if (ftruncate(fd, failure ? old_size : size) && !failure) {
        return errno;
    }
    return failure;
}

/* The directory is read-only, or the file is a mount point, as in Docker. */
static bool name_is_fixed(int failure)
{
    return failure == EACCES || failure == EPERM || failure == EROFS ||
           failure == EBUSY;
}

/* Signals are blocked meanwhile, so that none leaves a partial file behind. */
static int write_file(const Place *place, const char *text)
{
    sigset_t all, mask;
    int failure;

    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &mask);
    failure = replace_file(place, text);
    if (name_is_fixed(failure)) {
        int fd = place_open(place, O_RDWR);

        if (fd >= 0) {
            failure = close_written(fd, overwrite_file(fd, text));
        }
    }
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return failure;
}

bool output_find(Output *output, const char *name, GError **error)
{
    *output = (Output) { name, .place.stream = -1 };
    if (!*name) {
        return error_set(error, "-o takes the name of a file, or -, not ''");
    }
    return g_str_equal(name, "-") ||
           place_find_output(&output->place, name, error);
}

bool output_store(Output *output, const char *text, GError **error)
{
    bool is_stdout = g_str_equal(output->name, "-");
    struct sigaction ignore = { .sa_handler = SIG_IGN }, before;
    int failure;

    /* With SIGXFSZ ignored, exceeding RLIMIT_FSIZE is an ordinary error. */
    sigaction(SIGXFSZ, &ignore, &before);
    if (is_stdout) {
        failure = output_write_all(STDOUT_FILENO, text, strlen(text));
    } else if (output->place.path) {
        failure = write_file(&output->place, text);
    } else {
        failure = append_to_stream(&output->place, text);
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
