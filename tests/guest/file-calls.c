/*
 * Try each kind of file call in the current directory, and print the outcome
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static void show(const char *name, bool worked)
{
    printf("%s: %s\n", name, worked ? "ok" : strerror(errno));
    errno = 0;
}

static int create(const char *name, int mode)
{
    int fd = open(name, O_RDWR | O_CREAT | O_EXCL, mode);

    return write(fd, name, 4) == 4 ? fd : -1;
}

static struct stat status_of(int fd)
{
    struct stat status = { 0 };

    fstat(fd, &status);
    return status;
}

static void change(const char *what, int fd)
{
    const struct timespec times[] = { { 1000 }, { 2000 } };
    char name[64], text[4];

    sprintf(name, "ftruncate of %s", what);
    show(name, !ftruncate(fd, 65536) && status_of(fd).st_size == 65536 &&
               pread(fd, text, 4, 65532) == 4);
    sprintf(name, "fchmod of %s", what);
    show(name, !fchmod(fd, 0404) && (status_of(fd).st_mode & 0777) == 0404);
    sprintf(name, "futimens of %s", what);
    show(name, !futimens(fd, times) && status_of(fd).st_mtime == 2000);
    sprintf(name, "fchown of %s", what);
    show(name, !fchown(fd, getuid(), -1));
}

static void change_open_files(void)
{
    int unlinked = create("unlinked", 0600), replaced = create("taken", 0600);
    int reused = create("reused", 0600);
    struct stat before[2], after[2];

    unlink("unlinked");
    change("an unlinked file", unlinked);
    change("a new read-only file", create("read-only", 0444));

    unlink("reused");
    close(create("reused", 0600));
    close(create("successor", 0600));
    rename("successor", "taken");
    stat("reused", &before[0]);
    stat("taken", &before[1]);
    change("a file whose name was reused", reused);
    change("a file that was replaced", replaced);
    stat("reused", &after[0]);
    stat("taken", &after[1]);
    show("their successors", !memcmp(before, after, sizeof(before)));
}

static bool take_lock(int fd, int command)
{
    struct flock whole = { .l_type = F_WRLCK };

    return command ? !fcntl(fd, command, &whole)
                   : !flock(fd, LOCK_EX | LOCK_NB);
}

static bool child_can_lock(const char *name, int command)
{
    int status;

    if (!fork()) {
        _exit(take_lock(open(name, O_RDWR), command));
    }
    wait(&status);
    return status;
}

static void lock(const char *name, int command)
{
    int fd = create(name, 0600);

    show(name, take_lock(fd, command) && !child_can_lock(name, command) &&
               !close(fd) && child_can_lock(name, command));
}

static bool mapping_is_written(void)
{
    int fd = create("mapped", 0600);
    char *bytes = mmap(NULL, 4, PROT_WRITE, MAP_SHARED, fd, 0), first = 0;

    *bytes = '!';
    munmap(bytes, 4);
    close(fd);
    return read(open("mapped", O_RDONLY), &first, 1) == 1 && first == '!';
}

static bool socket_connects(void)
{
    struct sockaddr_un address = { AF_UNIX, "socket" };
    int server = socket(AF_UNIX, SOCK_STREAM, 0);

    return !bind(server, (void *)&address, sizeof(address)) &&
           !listen(server, 1) && !connect(socket(AF_UNIX, SOCK_STREAM, 0),
                                          (void *)&address, sizeof(address));
}

static bool watch_fires(void)
{
    int watcher = inotify_init1(IN_NONBLOCK);
    char event[256];

    close(create("watched", 0600));
    inotify_add_watch(watcher, "watched", IN_ATTRIB);
    chmod("watched", 0400);
    return read(watcher, event, sizeof(event)) > 0;
}

static bool reopens_unlinked(void)
{
    char path[32];

    sprintf(path, "/proc/self/fd/%d", create("gone", 0600));
    return !unlink("gone") && open(path, O_RDONLY) >= 0;
}

int main(void)
{
    const struct timespec fine[] = { { 1000, 123 }, { 2000, 456 } };
    int fd = create("plain", 0600), copy = create("copy", 0600);

    change_open_files();
    lock("flock", 0);
    lock("F_SETLK", F_SETLK);
    lock("F_OFD_SETLK", F_OFD_SETLK);
    show("mmap", mapping_is_written());
    show("bind", socket_connects());
    show("mkfifo", !mkfifo("fifo", 0600) && open("fifo", O_RDWR) >= 0);
    show("link", !link("plain", "second") && status_of(fd).st_nlink == 2);
    show("fsync", !fsync(fd) && !fsync(open(".", O_RDONLY)));
    show("posix_fallocate", !posix_fallocate(fd, 0, 8192));
    show("RENAME_NOREPLACE", !renameat2(AT_FDCWD, "second", AT_FDCWD, "third",
                                        RENAME_NOREPLACE));
    show("RENAME_EXCHANGE", !renameat2(AT_FDCWD, "plain", AT_FDCWD, "copy",
                                       RENAME_EXCHANGE));
    show("O_TMPFILE", open(".", O_TMPFILE | O_RDWR, 0600) >= 0);
    show("fallocate", !fallocate(fd, 0, 0, 16384));
    show("copy_file_range",
         copy_file_range(fd, &(off_t) { 0 }, copy, NULL, 4, 0) == 4);
    show("utimensat",
         !futimens(fd, fine) && status_of(fd).st_mtim.tv_nsec == 456);
    show("inotify", watch_fires());
    show("/proc/self/fd", reopens_unlinked());
    return 0;
}
