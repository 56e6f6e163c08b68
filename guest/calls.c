/*
 * Have system calls of the command come to us first
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <elf.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <stddef.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "guest/init.h"

/* All guests are 64-bit and little-endian. */
uint32_t calls_own_arch(void)
{
    /* In our file, the program headers directly follow the ELF header. */
    const Elf64_Ehdr *header = (Elf64_Ehdr *)getauxval(AT_PHDR) - 1;

    return header->e_machine | __AUDIT_ARCH_64BIT | __AUDIT_ARCH_LE;
}

int calls_intercept(const int *numbers, int count)
{
    struct sock_filter code[count + 5], *next = code;
    struct sock_fprog filter = { ARRAY_SIZE(code), code };

    *next++ = (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
                                           offsetof(struct seccomp_data, arch));
    *next++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K,
                                           calls_own_arch(), 0, count + 1);
    *next++ = (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
                                           offsetof(struct seccomp_data, nr));
    for (int i = 0; i < count; i++) {
        *next++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K,
                                               numbers[i], count - i, 0);
    }
    *next++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    *next = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K,
                                         SECCOMP_RET_USER_NOTIF);
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                   SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter);
}

void calls_answer(int listener, CallFn *handle)
{
    struct seccomp_notif call = { 0 };
    struct seccomp_notif_resp answer = { 0 };

    if (!ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call)) {
        answer.id = call.id;
        handle(&call, &answer);
        ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
    }
}
