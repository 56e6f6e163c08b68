/*
 * Send the host each file of code as the command maps it
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <time.h>
#include <unistd.h>

#include "guest/machine/machine.h"
#include "guest/measuring/measuring.h"
#include "include/qemu/qemu-pmu-journal.h"
#include "protocol/code-messages.h"
#include "protocol/perfvm.h"

typedef struct SentFile {
    struct SentFile *next;
    struct stat status;
    uint32_t number;
} SentFile;

/* A process that has mapped code outside any ELF file, as a JIT does. */
typedef struct Jit {
    struct Jit *next;
    uint32_t pid;
    off_t sent;     /* how many bytes of its map the host has */
} Jit;

static SentFile *sent;
/* See keep_open_if_shared(). An unused slot is 0, which is standard input. */
static int held_fds[8];
static Jit *jits;
static uint32_t numbers_used;

static void send_record(int kind, uint64_t first, uint64_t second,
                        const void *data, size_t size)
{
    perfvm_submit((uint64_t[]) {
        REQUEST_SEND, (uintptr_t)data, size, kind, first, second
    });
}

static bool is_same_version(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino &&
           a->st_size == b->st_size &&
           !memcmp(&a->st_mtim, &b->st_mtim, sizeof(a->st_mtim));
}

/* Returns the offset up to which the file has been sent. */
static off_t send_range(int fd, off_t start, off_t end, int kind,
                        uint64_t first, uint64_t second)
{
    static char piece[JOURNAL_MAX_DATA] __attribute__((aligned(4096)));
    ssize_t length;

    while (start < end && end <= MAX_FILE_SIZE &&
           (length = pread(fd, piece, sizeof(piece), start)) > 0) {
        send_record(kind, first, second, piece, length);
        start += length;
    }
    return start;
}

/*
 * Returns whether the whole file was sent, and didn't change meanwhile. A
 * direct read spares the guest a copy of each byte, which would take longer
 * than a short command does, and flush its caches. Some file systems lack it.
 */
static bool send_content(int fd, uint32_t number, FileRole role)
{
    struct stat before, after;
    off_t end;

    if (fstat(fd, &before) || !S_ISREG(before.st_mode)) {
        return false;
    }
    fcntl(fd, F_SETFL, O_DIRECT);
    end = send_range(fd, 0, before.st_size, MESSAGE_PIECE, number, role);
    fcntl(fd, F_SETFL, 0);
    end = send_range(fd, end, before.st_size, MESSAGE_PIECE, number, role);
    return end == before.st_size && !fstat(fd, &after) &&
           is_same_version(&before, &after);
}

static bool is_elf(int fd)
{
    char magic[SELFMAG] = "";

    (void)!pread(fd, magic, sizeof(magic), 0);
    return !memcmp(magic, ELFMAG, SELFMAG);
}

static uint32_t send_new_file(int fd, const char *name)
{
    uint32_t number = ++numbers_used;
    int debug, shared;
    bool is_sent;

    /* The lease blocks any process that would overwrite the file meanwhile. */
    fcntl(fd, F_SETLEASE, F_RDLCK);
    is_sent = is_elf(fd) && send_content(fd, number, FILE_CODE);
    fcntl(fd, F_SETLEASE, F_UNLCK);
    if (!is_sent) {
        return NO_FILE;
    }
    debug = debug_file_open(fd, name);
    shared = debug_file_open_shared(debug < 0 ? fd : debug);
    send_content(debug, number, FILE_DEBUG);
    send_content(shared, number, FILE_SHARED_DEBUG);
    close(debug);
    close(shared);
    return number;
}

/*
 * Try /proc first, and the file's name if the process has gone. Either may lead
 * to another file by now, so check the inode.
 */
static int open_mapped(const Mapping *mapping, struct stat *status)
{
    char link[96];
    const char *paths[] = { link, mapping->name };

    snprintf(link, sizeof(link), "/proc/%u/map_files/%lx-%lx", mapping->pid,
             mapping->start, mapping->start + mapping->length);
    for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
        int fd;

        if (stat(paths[i], status) || !S_ISREG(status->st_mode)) {
            continue;
        }
        fd = open(paths[i], O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (!fstat(fd, status) && status->st_ino == mapping->inode) {
            return fd;
        }
        close(fd);
    }
    return -1;
}

/*
 * The kernel drops its cache of a shared file that nobody has open, so that
 * each exec would read the file from the host again. Keep the last few such
 * files open, and close @fd if it is any other.
 */
static void keep_open_if_shared(int fd, const char *name)
{
    static size_t next;

    if (!root_is_shared(name)) {
        close(fd);
        return;
    }
    if (held_fds[next]) {
        close(held_fds[next]);
    }
    held_fds[next] = fd;
    next = (next + 1) % ARRAY_SIZE(held_fds);
}

/* A deleted file takes up the host's disk for as long as it is held open. */
static void close_deleted_files(void)
{
    struct stat status;

    for (size_t i = 0; i < ARRAY_SIZE(held_fds); i++) {
        if (held_fds[i] && (fstat(held_fds[i], &status) || !status.st_nlink)) {
            close(held_fds[i]);
            held_fds[i] = 0;
        }
    }
}

static uint32_t send_file(const Mapping *mapping)
{
    struct stat status;
    int fd = open_mapped(mapping, &status);
    SentFile *file;

    if (fd < 0) {
        return NO_FILE;
    }
    for (file = sent; file; file = file->next) {
        if (is_same_version(&file->status, &status)) {
            close(fd);
            return file->number;
        }
    }
    file = malloc(sizeof(*file));
    *file = (SentFile) { sent, status, send_new_file(fd, mapping->name) };
    sent = file;
    keep_open_if_shared(fd, mapping->name);
    return file->number;
}

static void note_jit(uint32_t pid)
{
    Jit *jit = jits;

    while (jit && jit->pid != pid) {
        jit = jit->next;
    }
    if (!jit) {
        jit = malloc(sizeof(*jit));
        *jit = (Jit) { jits, pid };
        jits = jit;
    }
}

void code_send_mapping(const Mapping *mapping)
{
    uint32_t number = NO_FILE;

    close_deleted_files();
    if (names_a_file(mapping->name)) {
        number = send_file(mapping);
        send_record(MESSAGE_MAPPED, mapping->pid, mapping->start, &number,
                    sizeof(number));
    }
    if (number == NO_FILE && strcmp(mapping->name, "[vdso]")) {
        note_jit(mapping->pid);
    }
}

void code_report_lost_mappings(void)
{
    send_record(MESSAGE_LOST, 0, 0, NULL, 0);
}

/* With --root, /tmp also shows the maps of the host's own programs. */
static bool was_written_since_boot(const struct stat *file)
{
    struct sysinfo system;

    sysinfo(&system);
    return file->st_mtime >= time(NULL) - system.uptime - 1;
}

/*
 * Open each map by name. Listing /tmp would make the run depend on whatever
 * other files are there.
 */
bool code_send_jit_maps(void)
{
    for (Jit *jit = jits; jit; jit = jit->next) {
        struct stat file;
        char map[32];
        int fd;

        snprintf(map, sizeof(map), "/tmp/perf-%u.map", jit->pid);
        fd = open(map, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (!fstat(fd, &file) && S_ISREG(file.st_mode) &&
            was_written_since_boot(&file)) {
            jit->sent = send_range(fd, jit->sent, file.st_size, MESSAGE_JIT_MAP,
                                   jit->pid, 0);
        }
        close(fd);
    }
    return jits;
}

bool code_send_kernel_symbols(void)
{
    int fd = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
    off_t size = send_range(fd, 0, MAX_FILE_SIZE, MESSAGE_KERNEL_SYMBOLS, 0, 0);

    close(fd);
    return size;
}

void code_finish(void)
{
    code_send_jit_maps();
    send_record(MESSAGE_DONE, 0, 0, NULL, 0);
}
