/*
 * For perfvm stat: send the host each file of code as the command maps it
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

#include "guest/init.h"
#include "include/qemu/qemu-pmu-journal.h"
#include "protocol/findings.h"
#include "protocol/perfvm.h"

typedef struct SentFile {
    struct SentFile *next;
    struct stat status;
    uint32_t number;
} SentFile;

/* A process that has run code from no ELF file */
typedef struct Jit {
    struct Jit *next;
    uint32_t pid;
    off_t sent;     /* of its map */
} Jit;

static SentFile *sent;
/* Descriptors, or 0, which is never one of these */
static int held[8];
static Jit *jits;
static uint32_t numbers_used;

static void send_finding(int kind, uint64_t first, uint64_t second,
                         const void *data, size_t size)
{
    perfvm_submit((uint64_t[]) {
        REQUEST_SEND, (uintptr_t)data, size, kind, first, second
    });
}

static bool is_same(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino &&
           a->st_size == b->st_size &&
           !memcmp(&a->st_mtim, &b->st_mtim, sizeof(a->st_mtim));
}

/* Returns how far it has got. */
static off_t send_range(int fd, off_t start, off_t end, int kind,
                        uint64_t first, uint64_t second)
{
    static char piece[JOURNAL_MAX_DATA];
    ssize_t length;

    while (start < end && end <= MAX_FILE_SIZE &&
           (length = pread(fd, piece, sizeof(piece), start)) > 0) {
        send_finding(kind, first, second, piece, length);
        start += length;
    }
    return start;
}

/* Returns false unless all of it went, and it didn't change meanwhile. */
static bool send_content(int fd, uint32_t number, FileRole role)
{
    struct stat before, after;

    return !fstat(fd, &before) && S_ISREG(before.st_mode) &&
           send_range(fd, 0, before.st_size, FINDING_PIECE, number, role) ==
           before.st_size && !fstat(fd, &after) && is_same(&before, &after);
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

    /* Whoever would write over the file meanwhile has to wait. */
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

/* The process may have gone by now, and the name may lead elsewhere. */
static int open_mapped(const Mapping *mapping, struct stat *status)
{
    char link[96];
    const char *paths[] = { link, mapping->name };

    snprintf(link, sizeof(link), "/proc/%u/map_files/%lx-%lx", mapping->pid,
             mapping->start, mapping->start + mapping->length);
    for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
        int fd = stat(paths[i], status) || !S_ISREG(status->st_mode) ? -1 :
                 open(paths[i], O_RDONLY | O_NONBLOCK | O_CLOEXEC);

        if (!fstat(fd, status) && status->st_ino == mapping->inode) {
            return fd;
        }
        close(fd);
    }
    return -1;
}

/*
 * The kernel forgets a shared file that nobody has open, and each exec would
 * read it anew. So the last few stay open. Takes over @fd.
 */
static void hold_if_shared(int fd, const char *name)
{
    static size_t next;

    if (!root_is_shared(name)) {
        close(fd);
        return;
    }
    if (held[next]) {
        close(held[next]);
    }
    held[next] = fd;
    next = (next + 1) % ARRAY_SIZE(held);
}

/* Or they would keep their room on the host's disk. */
static void release_deleted(void)
{
    struct stat status;

    for (size_t i = 0; i < ARRAY_SIZE(held); i++) {
        if (held[i] && (fstat(held[i], &status) || !status.st_nlink)) {
            close(held[i]);
            held[i] = 0;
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
        if (is_same(&file->status, &status)) {
            close(fd);
            return file->number;
        }
    }
    file = malloc(sizeof(*file));
    *file = (SentFile) { sent, status, send_new_file(fd, mapping->name) };
    sent = file;
    hold_if_shared(fd, mapping->name);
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

void findings_note_mapping(const Mapping *mapping)
{
    uint32_t number = NO_FILE;

    release_deleted();
    if (names_a_file(mapping->name)) {
        number = send_file(mapping);
        send_finding(FINDING_MAPPED, mapping->pid, mapping->start, &number,
                     sizeof(number));
    }
    if (number == NO_FILE && strcmp(mapping->name, "[vdso]")) {
        note_jit(mapping->pid);
    }
}

void findings_note_loss(void)
{
    send_finding(FINDING_LOST, 0, 0, NULL, 0);
}

/* With --root, /tmp also shows the maps of the host's own programs. */
static bool is_of_this_run(const struct stat *file)
{
    struct sysinfo system;

    sysinfo(&system);
    return file->st_mtime >= time(NULL) - system.uptime - 1;
}

/* A listing of /tmp would make all else in it an input of the run. */
bool findings_send_jit_maps(void)
{
    for (Jit *jit = jits; jit; jit = jit->next) {
        struct stat file;
        char map[32];
        int fd;

        snprintf(map, sizeof(map), "/tmp/perf-%u.map", jit->pid);
        fd = open(map, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (!fstat(fd, &file) && S_ISREG(file.st_mode) &&
            is_of_this_run(&file)) {
            jit->sent = send_range(fd, jit->sent, file.st_size, FINDING_JIT_MAP,
                                   jit->pid, 0);
        }
        close(fd);
    }
    return jits;
}

void findings_finish(void)
{
    findings_send_jit_maps();
    send_finding(FINDING_DONE, 0, 0, NULL, 0);
}
