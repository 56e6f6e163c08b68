/*
 * For perfvm report and flamegraph: give perf what it needs to read a recording
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <dirent.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#include "guest/recordings/recordings.h"

#define COPY "/dev/shm/perfvm-realigned"

/*
 * perf's unwinder assumes that p_vaddr - p_offset is the same for a file's
 * first segment as for its code. LLD makes the two differ. For such a file, put
 * a corrected header of the first segment in @first, and return the offset of
 * that header. Otherwise return 0.
 */
static off_t find_misaligned(int fd, Elf64_Phdr *first)
{
    Elf64_Ehdr header = { 0 };
    Elf64_Phdr segment;
    off_t place = 0;

    (void)!pread(fd, &header, sizeof(header), 0);
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) ||
        header.e_ident[EI_CLASS] != ELFCLASS64) {
        return 0;
    }
    for (int i = 0; i < header.e_phnum; i++) {
        off_t at = header.e_phoff + i * sizeof(segment);

        if (pread(fd, &segment, sizeof(segment), at) != sizeof(segment) ||
            segment.p_type != PT_LOAD) {
            continue;
        }
        if (!place) {
            place = at;
            *first = segment;
        }
        if (segment.p_flags & PF_X) {
            uint64_t shift = (segment.p_vaddr - segment.p_offset) -
                             (first->p_vaddr - first->p_offset);

            first->p_vaddr += shift;
            return shift ? place : 0;
        }
    }
    return 0;
}

/* Cover the file with a copy that meets the unwinder's assumption. */
static bool mount_realigned_copy(const char *path)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK);
    Elf64_Phdr first;
    off_t place = find_misaligned(fd, &first);
    bool ok;

    close(fd);
    if (!place) {
        return true;
    }
    if (!copy_file(path, COPY)) {
        return false;
    }
    fd = open(COPY, O_WRONLY);
    ok = pwrite(fd, &first, sizeof(first), place) == sizeof(first) &&
         !mount(COPY, path, NULL, MS_BIND, NULL) && !unlink(COPY);
    close(fd);
    return ok;
}

/*
 * Returns the file that a line of perf script --show-mmap-events maps as code,
 * or NULL.
 */
static char *path_of_code(char *line)
{
    char *mapping = strstr(line, "PERF_RECORD_MMAP");
    char *access = mapping ? strstr(mapping, "]: ") : NULL;
    char *path = access ? strstr(access, " /") : NULL;

    return path && memchr(access, 'x', path - access) ? strsep(&path, "\n") + 1
                                                      : NULL;
}

static void __attribute__((noreturn)) exit_with_error(const char *what,
                                                      const char *path)
{
    dprintf(STDERR_FILENO, "perfvm: cannot %s %s: %s%s\n", what, path,
            strerror(errno), errno == ENOSPC ? "; raise --memory" : "");
    exit(STATUS_CANNOT_MEASURE);
}

/*
 * perf looks recorded process ids up in /proc, where it would find any thread
 * of init that has the same id.
 */
static void hide_inits_threads(void)
{
    DIR *threads = opendir("/proc/1/task");
    char path[PATH_MAX];

    for (struct dirent *each; threads && (each = readdir(threads));) {
        if (atoi(each->d_name) > 1) {
            snprintf(path, sizeof(path), "/proc/%s", each->d_name);
            mount("tmpfs", path, "tmpfs", MS_RDONLY, NULL);
        }
    }
}

void reader_prepare(const char *recording)
{
    char *line = NULL;
    size_t room = 0;

    hide_inits_threads();
    if (!symbol_files_restore(recording)) {
        exit_with_error("give perf the names that go with", recording);
    }
    while (getline(&line, &room, stdin) > 0) {
        const char *path = path_of_code(line);

        if (path && !mount_realigned_copy(path)) {
            exit_with_error("let perf unwind through", path);
        }
    }
    exit(EXIT_SUCCESS);
}
