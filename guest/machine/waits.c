/*
 * Tell whether anything but another thread could end a thread's wait
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * A wrong "no" would kill a healthy command. So only the system calls and the
 * kinds of file that are named here can give that answer.
 */

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/time.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "guest/machine/machine.h"

#define CALL_ARGUMENTS 6
#define DEV_NULL makedev(1, 3)

typedef enum Awaited {
    AWAITS_THREAD,
    AWAITS_FILE,        /* the one in its first argument */
    AWAITS_FILE_LOCK,   /* likewise */
    AWAITS_ANY_FILE,
} Awaited;

typedef struct Call {
    long number;
    const char *name;
    Awaited awaited;
    int timeout;        /* the index of that argument, or 0 if it has none */
    bool is_timeout_a_number;   /* of milliseconds, and else a pointer */
} Call;

#define CALL(name, ...) { SYS_##name, #name, __VA_ARGS__ }

static const Call calls[] = {
    CALL(futex, AWAITS_THREAD, 3),
    CALL(wait4, AWAITS_THREAD),
    CALL(waitid, AWAITS_THREAD),
    CALL(rt_sigsuspend, AWAITS_THREAD),
    CALL(rt_sigtimedwait, AWAITS_THREAD, 2),
    CALL(semtimedop, AWAITS_THREAD, 3),
    CALL(msgrcv, AWAITS_THREAD),
    CALL(read, AWAITS_FILE),
    CALL(readv, AWAITS_FILE),
    CALL(write, AWAITS_FILE),
    CALL(writev, AWAITS_FILE),
    CALL(recvfrom, AWAITS_FILE),
    CALL(recvmsg, AWAITS_FILE),
    CALL(sendto, AWAITS_FILE),
    CALL(sendmsg, AWAITS_FILE),
    CALL(accept, AWAITS_FILE),
    CALL(accept4, AWAITS_FILE),
    CALL(flock, AWAITS_FILE_LOCK),
    CALL(fcntl, AWAITS_FILE_LOCK),
    CALL(ppoll, AWAITS_ANY_FILE, 2),
    CALL(pselect6, AWAITS_ANY_FILE, 4),
    CALL(epoll_pwait, AWAITS_ANY_FILE, 3, true),
#ifdef SYS_poll
    CALL(pause, AWAITS_THREAD),
    CALL(poll, AWAITS_ANY_FILE, 2, true),
    CALL(select, AWAITS_ANY_FILE, 4),
    CALL(epoll_wait, AWAITS_ANY_FILE, 3, true),
#endif
#ifdef SYS_recv
    CALL(recv, AWAITS_FILE),
    CALL(send, AWAITS_FILE),
#endif
};

/* One of a thread's open files */
typedef struct File {
    const Thread *thread;
    int fd;
    char path[64];      /* in /proc */
    char target[64];    /* the start of where that path leads */
} File;

static File find_file(const Thread *thread, int fd)
{
    File file = { thread, fd };

    snprintf(file.path, sizeof(file.path), "/proc/%d/fd/%d", thread->tid, fd);
    (void)!readlink(file.path, file.target, sizeof(file.target) - 1);
    return file;
}

static bool all_files_are(const Thread *thread,
                          bool (*test)(const File *, const void *),
                          const void *opaque)
{
    char path[32];
    struct dirent *entry;
    bool all = true;
    DIR *files;

    snprintf(path, sizeof(path), "/proc/%d/fd", thread->tid);
    files = opendir(path);
    if (!files) {
        return false;
    }
    while (all && (entry = readdir(files))) {
        if (*entry->d_name != '.') {
            File file = find_file(thread, atoi(entry->d_name));

            all = test(&file, opaque);
        }
    }
    closedir(files);
    return all;
}

/* Init moves no bytes through a pipe that it only reads, and has emptied. */
static bool leaves_pipe_alone(const File *ours, const void *pipe)
{
    int unread = -1;

    if (strcmp(ours->target, pipe)) {
        return true;
    }
    ioctl(ours->fd, FIONREAD, &unread);
    return !unread && (fcntl(ours->fd, F_GETFL) & O_ACCMODE) == O_RDONLY;
}

/* TCP is left out, because its timers deliver data that was dropped. */
static bool is_quiet_socket(const File *file)
{
    int process = syscall(SYS_pidfd_open, file->thread->pid, 0);
    int fd = syscall(SYS_pidfd_getfd, process, file->fd, 0);
    struct timeval timeouts[2] = { 0 };
    struct ucred peer = { 0 };
    int domain = AF_UNSPEC;

    getsockopt(fd, SOL_SOCKET, SO_DOMAIN, &domain,
               &(socklen_t) { sizeof(domain) });
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer,
               &(socklen_t) { sizeof(peer) });
    getsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeouts[0],
               &(socklen_t) { sizeof(*timeouts) });
    getsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeouts[1],
               &(socklen_t) { sizeof(*timeouts) });
    close(fd);
    close(process);
    return domain == AF_UNIX && peer.pid != getpid() &&
           !timerisset(&timeouts[0]) && !timerisset(&timeouts[1]);
}

/* Whether only the command's threads and timers can make @file ready */
static bool is_quiet(const File *file)
{
    static const char *const kinds[] = {
        "anon_inode:[eventfd]", "anon_inode:[eventpoll]", "anon_inode:[pidfd]",
        "anon_inode:[signalfd]", "anon_inode:[timerfd]",
    };
    struct stat status;

    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
        if (!strcmp(file->target, kinds[i])) {
            return true;
        }
    }
    if (stat(file->path, &status)) {
        return false;
    }
    if (S_ISFIFO(status.st_mode)) {
        return all_files_are(&(Thread) { 1, 1 }, leaves_pipe_alone,
                             file->target);
    }
    return S_ISSOCK(status.st_mode) && is_quiet_socket(file);
}

static long file_system_of(const File *file)
{
    struct statfs disk;

    return statfs(file->path, &disk) ? 0 : disk.f_type;
}

/* No poll waits for an ordinary file, as it may for one of the kernel's. */
static bool is_quiet_or_ordinary(const File *file, const void *unused)
{
    struct stat status = { 0 };

    stat(file->path, &status);
    if (*file->target == '/' &&
        (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))) {
        return strncmp(file->target, "/proc/", strlen("/proc/")) &&
               strncmp(file->target, "/sys/", strlen("/sys/"));
    }
    return (S_ISCHR(status.st_mode) && status.st_rdev == DEV_NULL) ||
           is_quiet(file);
}

/* SIGIO and io_uring can wake a thread that waits for something else. */
static bool is_synchronous(const File *file, const void *unused)
{
    char text[128];
    unsigned flags = O_ASYNC;

    read_text(text, sizeof(text), "/proc/%d/fdinfo/%d", file->thread->tid,
              file->fd);
    sscanf(text, "pos: %*s flags: %o", &flags);
    return !(flags & O_ASYNC) && strcmp(file->target, "anon_inode:[io_uring]");
}

static bool has_timeout(const Call *call, const uint64_t *arguments)
{
    if (call->is_timeout_a_number) {
        return (int)arguments[call->timeout] >= 0;
    }
    return call->timeout && arguments[call->timeout];
}

static bool awaits_only_threads(const Thread *thread, const Call *call, int fd)
{
    File file = find_file(thread, fd);

    switch (call->awaited) {
    case AWAITS_FILE:
        return is_quiet(&file);
    case AWAITS_FILE_LOCK:
        /* The host may hold the lock of a shared file. */
        return file_system_of(&file) != FUSE_SUPER_MAGIC;
    case AWAITS_ANY_FILE:
        return all_files_are(thread, is_quiet_or_ordinary, NULL);
    default:
        return true;
    }
}

const char *waits_name_endless(const Thread *thread)
{
    uint64_t arguments[CALL_ARGUMENTS], sp = 0;
    long number = -1;
    char text[256];

    read_text(text, sizeof(text), "/proc/%d/syscall", thread->tid);
    sscanf(text, "%ld %lx %lx %lx %lx %lx %lx %lx", &number, &arguments[0],
           &arguments[1], &arguments[2], &arguments[3], &arguments[4],
           &arguments[5], &sp);
    /* A 32-bit program numbers its system calls differently. */
    if (sp <= UINT32_MAX) {
        return NULL;
    }
    for (const Call *call = calls; call < calls + ARRAY_SIZE(calls); call++) {
        if (call->number == number && !has_timeout(call, arguments) &&
            awaits_only_threads(thread, call, arguments[0])) {
            return call->name;
        }
    }
    return NULL;
}

bool waits_have_async_files(const Thread *thread)
{
    return !all_files_are(thread, is_synchronous, NULL);
}

/* The kernel lists each pending timer with the function that it will call. */
bool waits_have_timer(void)
{
    static const char *const functions[] = {
        "it_real_fn", "posix_timer_fn", "timerfd_tmrproc", "alarmtimer_fired",
        /* A kernel without symbols prints addresses, which could be any. */
        ">, 0x",
    };
    FILE *list = fopen("/proc/timer_list", "re");
    bool found = false;
    char line[256];

    if (!list) {
        return true;
    }
    while (!found && fgets(line, sizeof(line), list)) {
        for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
            found |= !!strstr(line, functions[i]);
        }
    }
    fclose(list);
    return found;
}
