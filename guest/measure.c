/*
 * For perfvm stat: have the PMU count the command, and note its code
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * QEMU counts whenever the PMU does, so one event on the command's tasks is
 * enough. Each CPU has two rings. QEMU copies one into its journal, which so
 * tells which thread runs and what it has mapped. The other wakes this process,
 * to send the files.
 */

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "guest/init.h"
#include "include/qemu/qemu-pmu-journal.h"
#include "protocol/perfvm.h"

#define RING_BYTES JOURNAL_MAX_DATA
#define LAST_PID "999"
#define JIT_POLL_MS 4

enum { POLL_CHILDREN, POLL_CONTROL, POLL_RINGS };

typedef struct perf_event_mmap_page Ring;

static int counter;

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

static int open_notes(struct perf_event_attr attr, int cpu)
{
    attr.type = PERF_TYPE_SOFTWARE;
    attr.config = PERF_COUNT_SW_DUMMY;
    attr.mmap = 1;
    return open_event(attr, cpu);
}

/* The kernel waits for no reader of a ring that is read-only. */
static Ring *map_ring(int fd, int access)
{
    Ring *ring = mmap(NULL, getauxval(AT_PAGESZ) + RING_BYTES, access,
                      MAP_SHARED, fd, 0);

    if (ring == MAP_FAILED) {
        fail_to_measure("map a ring buffer");
    }
    return ring;
}

/* QEMU takes a ring for that of the CPU which names it. */
static void open_qemus_rings(int cpus)
{
    const struct perf_event_attr attr = {
        .comm = 1, .comm_exec = 1, .task = 1, .context_switch = 1,
        .sample_id_all = 1, .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
        .use_clockid = 1, .clockid = CLOCK_MONOTONIC,
    };
    cpu_set_t all, one;

    sched_getaffinity(0, sizeof(all), &all);
    for (int cpu = 0; cpu < cpus; cpu++) {
        Ring *ring = map_ring(open_notes(attr, cpu), PROT_READ);

        CPU_ZERO(&one);
        CPU_SET(cpu, &one);
        sched_setaffinity(0, sizeof(one), &one);
        perfvm_submit((uint64_t[6]) {
            REQUEST_FOLLOW_RING, (uintptr_t)ring + ring->data_offset,
            RING_BYTES, (uintptr_t)&ring->data_head
        });
    }
    sched_setaffinity(0, sizeof(all), &all);
}

static void drain_ring(Ring *ring)
{
    static uint64_t copy[UINT16_MAX / sizeof(uint64_t) + 1];
    const char *data = (char *)ring + ring->data_offset;
    uint64_t tail = ring->data_tail;

    while (tail < __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE)) {
        const struct perf_event_header *header =
            (void *)(data + tail % RING_BYTES);

        for (size_t i = 0; i < header->size; i++) {
            ((char *)copy)[i] = data[(tail + i) % RING_BYTES];
        }
        if (header->type == PERF_RECORD_MMAP2) {
            findings_note_mapping((Mapping *)(copy + 1));
        } else if (header->type == PERF_RECORD_LOST) {
            findings_note_loss();
        }
        tail += header->size;
        __atomic_store_n(&ring->data_tail, tail, __ATOMIC_RELEASE);
    }
}

static void drain_rings(Ring **rings, int cpus)
{
    for (int cpu = 0; cpu < cpus; cpu++) {
        drain_ring(rings[cpu]);
    }
}

/* As perf does, read a byte at a time: the next line waits for our answer. */
static void obey_control(int commands)
{
    static char line[16];
    static size_t length;
    char byte;

    if (read(commands, &byte, 1) != 1) {
        return;
    }
    if (byte != '\n') {
        line[length] = byte;
        length += length < sizeof(line) - 1;
        return;
    }
    line[length] = '\0';
    length = 0;
    if (!strcmp(line, "enable")) {
        PERFVM_START();
    } else if (!strcmp(line, "disable")) {
        PERFVM_STOP();
    } else if (strcmp(line, "ping")) {
        return;
    }
    control_acknowledge();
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
supervise(pid_t pid, struct pollfd *fds, Ring **rings, int cpus,
          bool sends_names_early)
{
    int status = -1;

    /* Get hold of each file before the command can replace it. */
    sched_setscheduler(0, SCHED_FIFO, &(struct sched_param) { 1 });
    /* The command alone is to hold its input open. */
    dup2(STDERR_FILENO, STDIN_FILENO);
    while (status < 0) {
        bool has_jit = sends_names_early && findings_send_jit_maps();

        poll(fds, POLL_RINGS + cpus, has_jit ? JIT_POLL_MS : -1);
        if (fds[POLL_CONTROL].revents) {
            obey_control(fds[POLL_CONTROL].fd);
        }
        drain_rings(rings, cpus);
        status = reap_children(pid, fds[POLL_CHILDREN].fd);
    }
    /* The command may have left a child. */
    close(counter);
    drain_rings(rings, cpus);
    findings_finish();
    end_alike(status);
}

/* A pipe yields what has arrived, so the number of reads would vary. */
static void spool_input(void)
{
    static char data[65536];
    int file = memfd_create("input", MFD_CLOEXEC);
    ssize_t length;

    while ((length = read(STDIN_FILENO, data, sizeof(data))) > 0) {
        if (write(file, data, length) != length) {
            fail_to_measure("hold standard input in memory");
        }
    }
    lseek(file, 0, SEEK_SET);
    dup2(file, STDIN_FILENO);
}

void measure_start(bool spools_input, uint32_t flags)
{
    bool is_controlled = flags & MEASURE_CONTROLLED;
    int cpus = sysconf(_SC_NPROCESSORS_ONLN);
    Ring *rings[cpus];
    struct pollfd fds[POLL_RINGS + cpus];
    sigset_t all;
    pid_t pid;

    /* The user's signals are for the command, which unblocks them. */
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    if (spools_input) {
        spool_input();
    }
    /* Addresses and process ids would differ between runs. */
    personality(ADDR_NO_RANDOMIZE);
    system_write("/proc/sys/kernel/ns_last_pid", LAST_PID);
    counter = open_event((struct perf_event_attr) {
        .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_INSTRUCTIONS,
    }, -1);
    open_qemus_rings(cpus);
    for (int cpu = 0; cpu < cpus; cpu++) {
        int fd = open_notes((struct perf_event_attr) {
            .mmap2 = 1, .watermark = 1, .wakeup_watermark = 1,
        }, cpu);

        fds[POLL_RINGS + cpu] = (struct pollfd) { fd, POLLIN };
        rings[cpu] = map_ring(fd, PROT_READ | PROT_WRITE);
    }
    fds[POLL_CONTROL] = (struct pollfd) {
        is_controlled ? open(CONTROL_PATH, O_RDWR | O_NONBLOCK | O_CLOEXEC)
                      : -1, POLLIN
    };
    fds[POLL_CHILDREN] = (struct pollfd) { open_child_signals(), POLLIN };
    pid = fork();
    if (pid < 0) {
        fail_to_measure("start the command");
    }
    if (pid) {
        supervise(pid, fds, rings, cpus, flags & MEASURE_JIT_NAMES_EARLY);
    }
}
