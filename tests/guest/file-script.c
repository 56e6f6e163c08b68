/*
 * Make the file call that each line of input names, and print its outcome
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/* A line is CALL SLOT NAME OTHER-NAME A B C, and a slot holds a descriptor. */

#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static int fds[] = { -1, -1, -1, -1 };
static unsigned char data[1 << 20];
static char call[16], name[64], other[64], details[4096];
static int slot;
static long a, b, c;

static int is(const char *text)
{
    return !strcmp(call, text);
}

/* O_DIRECTORY and its like differ between architectures. */
static int open_flags(void)
{
    static const int flags[] = {
        O_CREAT, O_EXCL, O_TRUNC, O_APPEND, O_NOFOLLOW
    };
    int result = a;

    for (int i = 0; i < 5; i++) {
        result |= b >> i & 1 ? flags[i] : 0;
    }
    return result;
}

static long reopen(const char *path, int flags)
{
    close(fds[slot]);
    fds[slot] = open(path, flags, 0640);
    return fds[slot] < 0 ? -1 : 0;
}

static long describe(int result, const struct stat *status)
{
    if (!result && S_ISDIR(status->st_mode)) {
        sprintf(details, "%o", status->st_mode);
    } else if (!result) {
        /* Only a time that a call has chosen is the same on both sides. */
        int is_chosen = status->st_mtime < 1000000;

        sprintf(details, "%o %ld %ld %ld.%ld", status->st_mode,
                (long)status->st_nlink, status->st_size,
                is_chosen * status->st_mtime,
                is_chosen * status->st_mtim.tv_nsec);
    }
    return result;
}

static long read_data(void)
{
    long length = pread(fds[slot], data, b, a);
    unsigned long hash = 0;

    for (long i = 0; i < length; i++) {
        hash = hash * 31 + data[i];
    }
    sprintf(details, "%lx", hash);
    return length;
}

static long list(void)
{
    struct dirent **entries;
    int count = scandir(name, &entries, NULL, alphasort);

    for (int i = 0; i < count; i++) {
        sprintf(strchr(details, '\0'), "%s:%d ", entries[i]->d_name,
                entries[i]->d_type);
    }
    return count;
}

static long lock_range(int command)
{
    struct flock range = { .l_type = c, .l_start = a, .l_len = b };
    int result = fcntl(fds[slot], command, &range);

    if (command == F_GETLK) {
        sprintf(details, "%d", range.l_type == F_UNLCK);
    }
    return result;
}

static long call_on_slot(void)
{
    int fd = fds[slot];
    struct stat status;

    if (is("open")) {
        return reopen(name, open_flags());
    } else if (is("tmpfile")) {
        return reopen(".", O_TMPFILE | O_RDWR);
    } else if (is("close")) {
        fds[slot] = -1;
        return close(fd);
    } else if (is("write")) {
        return pwrite(fd, memset(data, c, b), b, a);
    } else if (is("read")) {
        return read_data();
    } else if (is("ftruncate")) {
        return ftruncate(fd, a);
    } else if (is("fallocate")) {
        return fallocate(fd, c, a, b);
    } else if (is("fstat")) {
        return describe(fstat(fd, &status), &status);
    } else if (is("flock")) {
        return flock(fd, c | LOCK_NB);
    } else if (is("setlk")) {
        return lock_range(F_SETLK);
    } else if (is("ofdlk")) {
        return lock_range(F_OFD_SETLK);
    } else if (is("getlk")) {
        return lock_range(F_GETLK);
    }
    sprintf(other, "/proc/self/fd/%d", fd);
    return linkat(AT_FDCWD, other, AT_FDCWD, name, AT_SYMLINK_FOLLOW);
}

static long call_on_name(void)
{
    struct stat status;

    if (is("stat")) {
        return describe(fstatat(AT_FDCWD, name, &status,
                                c ? AT_SYMLINK_NOFOLLOW : 0), &status);
    } else if (is("truncate")) {
        return truncate(name, a);
    } else if (is("link")) {
        return link(name, other);
    } else if (is("symlink")) {
        return symlink(name, other);
    } else if (is("readlink")) {
        return readlink(name, details, 64);
    } else if (is("rename")) {
        return renameat2(AT_FDCWD, name, AT_FDCWD, other, c);
    } else if (is("unlink")) {
        return unlink(name);
    } else if (is("mkdir")) {
        return mkdir(name, 0770);
    } else if (is("rmdir")) {
        return rmdir(name);
    } else if (is("chmod")) {
        return chmod(name, c);
    } else if (is("utimens")) {
        return utimensat(AT_FDCWD, name,
                         (struct timespec[]) { { a, b }, { a, b } }, 0);
    }
    return list();
}

int main(void)
{
    umask(0);
    while (scanf("%15s %d %63s %63s %ld %ld %ld", call, &slot, name, other, &a,
                 &b, &c) == 7) {
        long result;

        memset(details, 0, sizeof(details));
        result = slot < 0 ? call_on_name() : call_on_slot();
        printf("%ld %s\n", result, result < 0 ? strerror(errno) : details);
        fflush(stdout);
    }
    return 0;
}
