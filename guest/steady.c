/*
 * For perfvm stat: pin what would make two runs of a program differ
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/param.h>
#include <sys/personality.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guest/init.h"

/* Where it stays in reach when the root changes */
#define RANDOM_PATH "/dev/.random"
#define RANDOM_FILE_SIZE (4 << 20)
#define CHUNK_WORDS 8192
#define LAST_PID "999"

/* SplitMix64, which passes the checks that programs make of their entropy. */
static void fill(uint64_t *words, size_t count)
{
    static uint64_t state;

    for (size_t i = 0; i < count; i++) {
        uint64_t z = state += 0x9e3779b97f4a7c15;

        z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
        z = (z ^ z >> 27) * 0x94d049bb133111eb;
        words[i] = z ^ z >> 31;
    }
}

void steady_prepare(void)
{
    static uint64_t words[CHUNK_WORDS];
    int fd = open(RANDOM_PATH, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);

    for (size_t done = 0; done < RANDOM_FILE_SIZE; done += sizeof(words)) {
        fill(words, CHUNK_WORDS);
        if (write(fd, words, sizeof(words)) != sizeof(words)) {
            fail("cannot write " RANDOM_PATH ": %s", strerror(errno));
        }
    }
    close(fd);
}

static void replace_random_devices(void)
{
    if (mount(RANDOM_PATH, "/dev/urandom", NULL, MS_BIND, NULL) ||
        mount(RANDOM_PATH, "/dev/random", NULL, MS_BIND, NULL)) {
        fail_to_measure("replace /dev/urandom");
    }
    unlink(RANDOM_PATH);
}

static void answer_getrandom(const struct seccomp_notif *call,
                             struct seccomp_notif_resp *answer)
{
    static uint64_t words[CHUNK_WORDS];
    char *buffer = (char *)call->data.args[0];
    size_t wanted = call->data.args[1];

    while (answer->val < wanted) {
        size_t size = MIN(wanted - answer->val, sizeof(words));
        struct iovec ours = { words, size };
        struct iovec theirs = { buffer + answer->val, size };

        fill(words, howmany(size, sizeof(*words)));
        if (process_vm_writev(call->pid, &ours, 1, &theirs, 1, 0) != size) {
            answer->error = answer->val ? 0 : -EFAULT;
            return;
        }
        answer->val += size;
    }
}

void steady_answer(const struct seccomp_notif *call,
                   struct seccomp_notif_resp *answer)
{
    if (call->data.nr == SYS_getrandom) {
        answer_getrandom(call, answer);
    } else {
        /* Only across the exec, so that the program can use ptrace itself. */
        ptrace(PTRACE_SEIZE, call->pid, 0, PTRACE_O_TRACEEXEC);
        answer->flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    }
}

/* 0 if it can't be read, which ends every list. */
static long peek(pid_t pid, const long *address)
{
    long word = 0;

    syscall(SYS_ptrace, PTRACE_PEEKDATA, pid, address, &word);
    return word;
}

/*
 * The vDSO's work varies with the time, and with the kernel's reseeding. A
 * program that doesn't know of it makes system calls instead.
 */
static void edit_auxiliary_vector(pid_t pid)
{
    struct __ptrace_syscall_info info = { 0 };
    long *entry, type;

    ptrace(PTRACE_GET_SYSCALL_INFO, pid, sizeof(info), &info);
    if (info.arch != calls_own_arch()) {
        return;
    }
    /* Past the count, the arguments and the environment. */
    entry = (long *)info.stack_pointer;
    entry += peek(pid, entry) + 2;
    while (peek(pid, entry++)) {
        continue;
    }
    for (; (type = peek(pid, entry)) != AT_NULL; entry += 2) {
        if (type == AT_SYSINFO_EHDR) {
            ptrace(PTRACE_POKEDATA, pid, entry, (long)AT_IGNORE);
        } else if (type == AT_RANDOM) {
            long *bytes = (long *)peek(pid, entry + 1);
            uint64_t words[2];

            fill(words, 2);
            ptrace(PTRACE_POKEDATA, pid, bytes, words[0]);
            ptrace(PTRACE_POKEDATA, pid, bytes + 1, words[1]);
        }
    }
}

void steady_release(pid_t pid, int wait_status)
{
    int event = wait_status >> 16;

    if (event == PTRACE_EVENT_EXEC) {
        edit_auxiliary_vector(pid);
    }
    /* After an exec that failed, the stop is for a signal. */
    ptrace(PTRACE_DETACH, pid, 0, event ? 0L : WSTOPSIG(wait_status));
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

void steady_pin(bool spools_input)
{
    if (spools_input) {
        spool_input();
    }
    replace_random_devices();
    personality(ADDR_NO_RANDOMIZE);
    system_write("/proc/sys/kernel/ns_last_pid", LAST_PID);
}
