/*
 * Have the PMU count the command, and watch which code it maps
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * QEMU counts whenever the PMU does, so one event on the command's tasks is
 * enough. Each CPU has two ring buffers of side-band records. QEMU copies the
 * first into its journal, from which the profiler learns which thread runs and
 * what it has mapped. The second wakes this process, which sends the host each
 * file that is mapped.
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
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "guest/measuring/measuring.h"
#include "guest/streams/streams.h"
#include "include/qemu/qemu-pmu-journal.h"
#include "protocol/perfvm.h"

#define RING_BYTES JOURNAL_MAX_DATA
#define LAST_PID "999"
#define JIT_POLL_MS 4
#define STOPPING_TIME_US 100000

enum { POLL_CHILDREN, POLL_CONTROL, POLL_KILL, POLL_RINGS };

typedef struct perf_event_mmap_page Ring;

static int counter;

/* Only init has the channel that fail() uses, so write to standard error. */
static void __attribute__((noreturn)) fail_to_measure(const char *action)
{
    dprintf(STDERR_FILENO, "perfvm: cannot %s: %s\n", action, strerror(errno));
    _exit(STATUS_CANNOT_MEASURE);
}

/*
 * The event is opened on this process, where it stays off because this process
 * never execs. The command inherits it, and enables it by its exec.
 */
static int open_event(struct perf_event_attr attr, int cpu)
{
    int fd;

    attr.size = sizeof(attr);
    attr.disabled = attr.inherit = attr.enable_on_exec = 1;
    fd = syscall(SYS_perf_event_open, &attr, 0, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    /* Before Linux 6.12, an inherited event can't have this. */
    if (fd < 0 && errno == EINVAL && attr.sample_type & PERF_SAMPLE_READ) {
        attr.sample_type &= ~PERF_SAMPLE_READ;
        return open_event(attr, cpu);
    }
    if (fd < 0) {
        fail_to_measure("count, which needs the kernel's driver for this PMU");
    }
    return fd;
}

static int open_sideband_event(struct perf_event_attr attr, int cpu)
{
    attr.type = PERF_TYPE_SOFTWARE;
    attr.config = PERF_COUNT_SW_DUMMY;
    attr.mmap = 1;
    return open_event(attr, cpu);
}

/* If @access is read-only, the kernel overwrites old records when it must. */
static Ring *map_ring(int fd, int access)
{
    Ring *ring = mmap(NULL, getauxval(AT_PAGESZ) + RING_BYTES, access,
                      MAP_SHARED, fd, 0);

    if (ring == MAP_FAILED) {
        fail_to_measure("map a ring buffer");
    }
    return ring;
}

/*
 * QEMU ties a ring to the CPU that makes the request, so run on each in turn.
 */
static void open_journal_rings(int cpus)
{
    const struct perf_event_attr attr = {
        .comm = 1, .comm_exec = 1, .task = 1, .context_switch = 1,
        .sample_id_all = 1, .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
        .use_clockid = 1, .clockid = CLOCK_MONOTONIC,
    };
    cpu_set_t all, one;

    sched_getaffinity(0, sizeof(all), &all);
    for (int cpu = 0; cpu < cpus; cpu++) {
        Ring *ring = map_ring(open_sideband_event(attr, cpu), PROT_READ);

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
            code_send_mapping((Mapping *)(copy + 1));
        } else if (header->type == PERF_RECORD_LOST) {
            code_report_lost_mappings();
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

/*
 * Read one byte of a --control command, and obey the command if it is complete.
 * As in perf, the next line must stay in the FIFO until this one is answered.
 */
static void read_control_command(int commands)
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

void measure_kill(pid_t supervisor)
{
    kill(supervisor, MEASURE_KILL_SIGNAL);
}

static int open_kill_requests(void)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, MEASURE_KILL_SIGNAL);
    return signalfd(-1, &set, SFD_CLOEXEC);
}

/*
 * Stop every process first, so that none leaves the place where it was because
 * another has died. Neither signal reaches init or this process.
 */
static void read_kill_request(int requests)
{
    struct signalfd_siginfo info;

    if (read(requests, &info, sizeof(info)) > 0 && info.ssi_pid == 1) {
        kill(-1, SIGSTOP);
        usleep(STOPPING_TIME_US);
        kill(-1, SIGKILL);
    }
}

/* Die of the child's signal, so that init can tell a crash from an exit. */
static void __attribute__((noreturn)) exit_like_child(int wait_status)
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

    /* Preempt the command, to open each mapped file before it is replaced. */
    sched_setscheduler(0, SCHED_FIFO, &(struct sched_param) { 1 });
    /*
     * Let go of standard input, so that its writer sees the command close it.
     */
    dup2(STDERR_FILENO, STDIN_FILENO);
    while (status < 0) {
        bool has_jit = sends_names_early && code_send_jit_maps();

        poll(fds, POLL_RINGS + cpus, has_jit ? JIT_POLL_MS : -1);
        if (fds[POLL_CONTROL].revents) {
            read_control_command(fds[POLL_CONTROL].fd);
        }
        drain_rings(rings, cpus);
        if (fds[POLL_KILL].revents) {
            read_kill_request(fds[POLL_KILL].fd);
        }
        status = reap_children(pid, fds[POLL_CHILDREN].fd);
    }
    /* Stop counting any children that the command has left running. */
    close(counter);
    drain_rings(rings, cpus);
    code_finish();
    exit_like_child(status);
}

/*
 * Copy standard input to a file in memory. A read of a pipe returns whatever
 * has arrived so far, so the number of reads would differ between runs.
 */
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
    /* Fix the addresses and process ids, which would differ between runs. */
    personality(ADDR_NO_RANDOMIZE);
    try_write_file("/proc/sys/kernel/ns_last_pid", LAST_PID);
    /*
     * With PERF_SAMPLE_READ, the kernel stops the counter even for a switch
     * between two of the command's threads. That shows QEMU where the work for
     * one thread ends.
     */
    counter = open_event((struct perf_event_attr) {
        .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_INSTRUCTIONS,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_READ,
    }, -1);
    open_journal_rings(cpus);
    perfvm_request(REQUEST_COPY_WRITES, SYS_write);
    if (flags & MEASURE_KERNEL_SYMBOLS && !code_send_kernel_symbols()) {
        fail_to_measure("read /proc/kallsyms for --kernel-functions");
    }
    for (int cpu = 0; cpu < cpus; cpu++) {
        int fd = open_sideband_event((struct perf_event_attr) {
            .mmap2 = 1, .watermark = 1, .wakeup_watermark = 1,
        }, cpu);

        fds[POLL_RINGS + cpu] = (struct pollfd) { fd, POLLIN };
        rings[cpu] = map_ring(fd, PROT_READ | PROT_WRITE);
    }
    fds[POLL_CONTROL] = (struct pollfd) { -1, POLLIN };
    if (flags & MEASURE_CONTROLLED) {
        fds[POLL_CONTROL].fd = open(CONTROL_PATH,
                                    O_RDWR | O_NONBLOCK | O_CLOEXEC);
    }
    fds[POLL_CHILDREN] = (struct pollfd) { open_child_signals(), POLLIN };
    fds[POLL_KILL] = (struct pollfd) { open_kill_requests(), POLLIN };
    pid = fork();
    if (pid < 0) {
        fail_to_measure("start the command");
    }
    if (pid) {
        supervise(pid, fds, rings, cpus, flags & MEASURE_JIT_NAMES_EARLY);
    }
}
