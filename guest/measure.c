/*
 * For perfvm stat: have the PMU count the command, and note its code
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * QEMU counts whenever the PMU does, so one event on the command's tasks is
 * enough. To tell the functions apart, the host needs to know which files were
 * mapped where, and the files themselves. STREAM_FINDINGS gets these records,
 * each ended by a NUL:
 *
 *   map START LENGTH OFFSET N NAME
 *   file N SIZE    and after the NUL that many bytes, unless the file has gone
 *   done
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
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guest/init.h"

#define RING_BYTES (1 << 20)

enum { POLL_CHILDREN, POLL_CALLS, POLL_RINGS };

typedef struct MapRecord {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t start, length, offset;
    char name[];
} MapRecord;

static StringList files;
static FILE *findings;

/* On this process, which never execs, for the command to inherit. */
static int open_event(struct perf_event_attr attr, int cpu)
{
    int fd;

    attr.size = sizeof(attr);
    attr.disabled = attr.inherit = attr.enable_on_exec = 1;
    fd = syscall(SYS_perf_event_open, &attr, 0, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0) {
        fail_to_measure("count, which needs the kernel's driver for this PMU");
    }
    return fd;
}

static struct perf_event_mmap_page *open_ring(int cpu, int *fd)
{
    void *ring;

    *fd = open_event((struct perf_event_attr) {
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .mmap = 1,
        .watermark = 1, .wakeup_watermark = RING_BYTES / 4,
    }, cpu);
    ring = mmap(NULL, getauxval(AT_PAGESZ) + RING_BYTES,
                PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0);
    if (ring == MAP_FAILED) {
        fail_to_measure("map a ring buffer");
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
        /*
         * A share forgets a file that isn't in use, and QEMU would have to
         * translate and profile it anew for each exec.
         */
        open(record->name, O_PATH | O_CLOEXEC);
    }
    fprintf(findings, "map %lx %lx %lx %zu %s%c", record->start, record->length,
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
        } else if (header->type == PERF_RECORD_LOST) {
            dprintf(STDERR_FILENO, "perfvm: the command mapped code faster "
                    "than it could be noted, so some functions are missing\n");
        }
        tail += header->size;
    }
    __atomic_store_n(&ring->data_tail, tail, __ATOMIC_RELEASE);
}

static void copy_file(size_t n)
{
    int fd = open(files.items[n], O_RDONLY | O_NONBLOCK);
    struct stat status;
    off_t done = 0;

    if (!fstat(fd, &status) && S_ISREG(status.st_mode)) {
        fprintf(findings, "file %zu %ld%c", n, status.st_size, '\0');
        fflush(findings);
        while (done < status.st_size) {
            if (sendfile(fileno(findings), fd, &done,
                         status.st_size - done) <= 0) {
                fail_to_measure("copy the command's code");
            }
        }
    }
    close(fd);
}

static void write_findings(void)
{
    /* That stops the counter too, should the command have left a child. */
    closefrom(FINDINGS_FD + 1);
    for (size_t n = 0; n < files.count; n++) {
        if (*files.items[n] == '/' && strncmp(files.items[n], "/dev/", 5)) {
            copy_file(n);
        }
    }
    if (!fwrite("done", sizeof("done"), 1, findings) || fclose(findings)) {
        fail_to_measure("write the findings");
    }
}

/* Returns the command's wait status if it has ended, or -1. */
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
            result = status;
        }
    }
    return result;
}

static void answer_call(const struct seccomp_notif *call,
                        struct seccomp_notif_resp *answer)
{
    if (call->data.nr == SYS_perf_event_open) {
        sampling_answer(call, answer);
    } else {
        steady_answer(call, answer);
    }
}

/* So that init can tell a crash from an exit. */
static void __attribute__((noreturn)) end_alike(int wait_status)
{
    sigset_t fatal;

    if (WIFSIGNALED(wait_status)) {
        sigemptyset(&fatal);
        sigaddset(&fatal, WTERMSIG(wait_status));
        raise(WTERMSIG(wait_status));
        sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    }
    _exit(WEXITSTATUS(wait_status));
}

static void __attribute__((noreturn))
supervise(pid_t pid, struct pollfd *fds, struct perf_event_mmap_page **rings,
          int cpus)
{
    int status = -1;

    close(STDIN_FILENO);
    while (status < 0) {
        poll(fds, POLL_RINGS + cpus, -1);
        if (fds[POLL_CALLS].revents) {
            calls_answer(fds[POLL_CALLS].fd, answer_call);
        }
        status = attend_to_children(pid, fds[POLL_CHILDREN].fd);
        for (int cpu = 0; cpu < cpus; cpu++) {
            drain_ring(rings[cpu]);
        }
    }
    write_findings();
    if (sampling_explain()) {
        dprintf(STDERR_FILENO, "perfvm: %s\n", sampling_explain());
    }
    if (calls_explain()) {
        dprintf(STDERR_FILENO, "perfvm: %s\n", calls_explain());
    }
    end_alike(status);
}

void measure_start(bool spools_input)
{
    static const int calls[] = {
        SYS_getrandom, SYS_execve, SYS_execveat, SYS_perf_event_open,
    };
    int cpus = sysconf(_SC_NPROCESSORS_ONLN);
    struct perf_event_mmap_page *rings[cpus];
    struct pollfd fds[POLL_RINGS + cpus];
    sigset_t all;
    pid_t pid;

    /* The user's signals are for the command, which unblocks them. */
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    steady_pin(spools_input);
    findings = fdopen(FINDINGS_FD, "w");
    open_event((struct perf_event_attr) {
        .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_INSTRUCTIONS,
    }, -1);
    for (int cpu = 0; cpu < cpus; cpu++) {
        fds[POLL_RINGS + cpu].events = POLLIN;
        rings[cpu] = open_ring(cpu, &fds[POLL_RINGS + cpu].fd);
    }
    fds[POLL_CHILDREN] = (struct pollfd) { open_child_signals(), POLLIN };
    fds[POLL_CALLS] = (struct pollfd) {
        calls_intercept(calls, ARRAY_SIZE(calls)), POLLIN
    };
    if (fds[POLL_CALLS].fd < 0) {
        fail_to_measure("intercept getrandom(), which needs CONFIG_SECCOMP");
    }
    pid = fork();
    if (pid < 0) {
        fail_to_measure("start the command");
    }
    if (pid) {
        supervise(pid, fds, rings, cpus);
    }
}
