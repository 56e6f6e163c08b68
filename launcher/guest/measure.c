/*
 * For perfvm stat: have the PMU count the command, and note its code
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * QEMU counts whenever the PMU does, so one event on the command's tasks is
 * enough. To tell the functions apart, the host needs to know which files were
 * mapped where, and the files themselves. FINDINGS_PATH gets:
 *
 *   maps    per mapping: start, length, offset, N and name, ended by a NUL
 *   N       a copy of that file, unless it has gone
 *   done    empty, once all else is whole
 */

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guest/init.h"

#define RING_BYTES (1 << 20)
#define STATUS_CANNOT_MEASURE 125

enum { POLL_CHILDREN, POLL_CALLS, POLL_RINGS };

typedef struct MapRecord {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t start, length, offset;
    char name[];
} MapRecord;

static StringList files;
static FILE *maps;

void measure_fail(const char *action)
{
    dprintf(STDERR_FILENO, "perfvm: cannot %s: %s\n", action, strerror(errno));
    _exit(STATUS_CANNOT_MEASURE);
}

static int open_event(struct perf_event_attr attr, pid_t pid, int cpu)
{
    int fd;

    attr.size = sizeof(attr);
    attr.disabled = attr.inherit = attr.enable_on_exec = 1;
    fd = syscall(SYS_perf_event_open, &attr, pid, cpu, -1,
                 PERF_FLAG_FD_CLOEXEC);
    if (fd < 0) {
        measure_fail("count, which needs the kernel's driver for this PMU");
    }
    return fd;
}

static struct perf_event_mmap_page *open_ring(pid_t pid, int cpu, int *fd)
{
    void *ring;

    *fd = open_event((struct perf_event_attr) {
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .mmap = 1,
        .watermark = 1, .wakeup_watermark = RING_BYTES / 4,
    }, pid, cpu);
    ring = mmap(NULL, getauxval(AT_PAGESZ) + RING_BYTES,
                PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0);
    if (ring == MAP_FAILED) {
        measure_fail("map a ring buffer");
    }
    return ring;
}

static void note_mapping(const MapRecord *record)
{
    size_t n = 0;

    while (n < files.count && strcmp(files.items[n], record->name)) {
        n++;
    }
    if (n == files.count) {
        string_list_append(&files, strdup(record->name));
    }
    fprintf(maps, "%lx %lx %lx %zu %s%c", record->start, record->length,
            record->offset, n, record->name, '\0');
}

static void drain_ring(struct perf_event_mmap_page *ring)
{
    static uint64_t copy[UINT16_MAX / sizeof(uint64_t) + 1];
    const char *data = (char *)ring + ring->data_offset;
    uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
    uint64_t tail = ring->data_tail;

    while (tail < head) {
        const struct perf_event_header *header =
            (void *)(data + tail % RING_BYTES);

        for (size_t i = 0; i < header->size; i++) {
            ((char *)copy)[i] = data[(tail + i) % RING_BYTES];
        }
        if (header->type == PERF_RECORD_MMAP) {
            note_mapping((MapRecord *)copy);
        }
        tail += header->size;
    }
    __atomic_store_n(&ring->data_tail, tail, __ATOMIC_RELEASE);
}

static void copy_file(size_t n)
{
    char path[sizeof(FINDINGS_PATH) + 24];
    int from = open(files.items[n], O_RDONLY | O_NONBLOCK), to;

    if (from < 0) {
        return;
    }
    snprintf(path, sizeof(path), FINDINGS_PATH "/%zu", n);
    to = open(path, O_WRONLY | O_CREAT, 0644);
    while (sendfile(to, from, NULL, 1 << 30) > 0) {
        continue;
    }
    close(from);
    close(to);
}

static void write_findings(void)
{
    for (size_t n = 0; n < files.count; n++) {
        if (*files.items[n] == '/' && strncmp(files.items[n], "/dev/", 5)) {
            copy_file(n);
        }
    }
    if (fclose(maps) || close(open(FINDINGS_PATH "/done", O_CREAT, 0644))) {
        measure_fail("write the findings");
    }
}

/* Returns the command's status if it has ended, or -1. */
static int attend_to_children(pid_t command, int signals)
{
    struct signalfd_siginfo info;
    int status, result = -1;
    pid_t pid;

    (void)!read(signals, &info, sizeof(info));
    while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
        if (WIFSTOPPED(status)) {
            steady_release(pid, status);
        } else if (pid == command) {
            result = command_status(status);
        }
    }
    return result;
}

static void __attribute__((noreturn)) supervise(pid_t pid, int gate, int calls)
{
    int cpus = sysconf(_SC_NPROCESSORS_ONLN), status = -1;
    struct perf_event_mmap_page *rings[cpus];
    struct pollfd fds[POLL_RINGS + cpus];
    int counter = open_event((struct perf_event_attr) {
        .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_INSTRUCTIONS,
    }, pid, -1);

    fds[POLL_CHILDREN] = (struct pollfd) { open_child_signals(), POLLIN };
    fds[POLL_CALLS] = (struct pollfd) { calls, POLLIN };
    for (int cpu = 0; cpu < cpus; cpu++) {
        fds[POLL_RINGS + cpu].events = POLLIN;
        rings[cpu] = open_ring(pid, cpu, &fds[POLL_RINGS + cpu].fd);
    }
    maps = fopen(FINDINGS_PATH "/maps", "we");
    if (!maps || write(gate, "", 1) != 1) {
        measure_fail("start the measurement");
    }
    close(STDIN_FILENO);
    while (status < 0) {
        poll(fds, ARRAY_SIZE(fds), -1);
        if (fds[POLL_CALLS].revents) {
            steady_answer(calls);
        }
        status = attend_to_children(pid, fds[POLL_CHILDREN].fd);
        for (int cpu = 0; cpu < cpus; cpu++) {
            drain_ring(rings[cpu]);
            if (fds[POLL_RINGS + cpu].revents & POLLHUP) {
                fds[POLL_RINGS + cpu].fd = -1;
            }
        }
    }
    close(counter);
    write_findings();
    _exit(status);
}

void measure_start(bool spools_input)
{
    int calls = steady_pin(spools_input), gate[2];
    sigset_t all;
    pid_t pid;
    char go;

    /* The user's signals are for the command, which unblocks them. */
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    pid = pipe2(gate, O_CLOEXEC) ? -1 : fork();
    if (pid < 0) {
        measure_fail("start the command");
    }
    if (pid) {
        supervise(pid, gate[1], calls);
    }
    close(gate[1]);
    if (read(gate[0], &go, 1) != 1) {
        _exit(STATUS_CANNOT_MEASURE);
    }
}
