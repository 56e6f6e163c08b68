/*
 * For perfvm stat: pin what would make two runs of a program differ
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/param.h>
#include <sys/personality.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "guest/init.h"

#if defined(__x86_64__)
#define OWN_AUDIT_ARCH AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define OWN_AUDIT_ARCH AUDIT_ARCH_AARCH64
#elif defined(__powerpc64__)
#define OWN_AUDIT_ARCH AUDIT_ARCH_PPC64LE
#else
#define OWN_AUDIT_ARCH AUDIT_ARCH_LOONGARCH64
#endif

#define RANDOM_PATH OWN_DIRECTORY "/random"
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

static void replace_random_devices(void)
{
    static uint64_t words[CHUNK_WORDS];
    int fd = open(RANDOM_PATH, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);

    for (size_t done = 0; done < RANDOM_FILE_SIZE; done += sizeof(words)) {
        fill(words, CHUNK_WORDS);
        if (write(fd, words, sizeof(words)) != sizeof(words)) {
            measure_fail("write " RANDOM_PATH);
        }
    }
    close(fd);
    if (mount(RANDOM_PATH, "/dev/urandom", NULL, MS_BIND, NULL) ||
        mount(RANDOM_PATH, "/dev/random", NULL, MS_BIND, NULL)) {
        measure_fail("replace /dev/urandom");
    }
}

static int intercept_getrandom(void)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, OWN_AUDIT_ARCH, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getrandom, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = { ARRAY_SIZE(code), code };
    int listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                           SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter);

    if (listener < 0) {
        measure_fail("intercept getrandom(), which needs CONFIG_SECCOMP");
    }
    return listener;
}

void steady_answer_getrandom(int listener)
{
    static uint64_t words[CHUNK_WORDS];
    struct seccomp_notif call = { 0 };
    struct seccomp_notif_resp answer = { 0 };

    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call)) {
        return;
    }
    answer.id = call.id;
    while (answer.val < call.data.args[1]) {
        size_t size = MIN(call.data.args[1] - answer.val, sizeof(words));
        struct iovec ours = { words, size };
        struct iovec theirs = { (char *)call.data.args[0] + answer.val, size };

        fill(words, howmany(size, sizeof(*words)));
        if (process_vm_writev(call.pid, &ours, 1, &theirs, 1, 0) != size) {
            answer.error = answer.val ? 0 : -EFAULT;
            break;
        }
        answer.val += size;
    }
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

/* A pipe yields what has arrived, so the number of reads would vary. */
static void spool_input(void)
{
    static char data[65536];
    int file = memfd_create("input", MFD_CLOEXEC);
    ssize_t length;

    while ((length = read(STDIN_FILENO, data, sizeof(data))) > 0) {
        if (write(file, data, length) != length) {
            measure_fail("hold standard input in memory");
        }
    }
    lseek(file, 0, SEEK_SET);
    dup2(file, STDIN_FILENO);
}

int steady_pin(bool spools_input)
{
    if (spools_input) {
        spool_input();
    }
    replace_random_devices();
    personality(ADDR_NO_RANDOMIZE);
    system_write("/proc/sys/kernel/ns_last_pid", LAST_PID);
    return intercept_getrandom();
}
