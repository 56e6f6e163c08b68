/*
 * Have system calls of the command come to us first
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <elf.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "guest/init.h"

/*
 * A call that comes to us is lost to a tracer that waits for it with a seccomp
 * filter of its own. rr is one, and makes its calls from this page.
 */
#define RR_PAGE 0x70000000
#define RR_PAGE_MASK 0xfffff000

#define LOAD(field, offset) \
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, \
             offsetof(struct seccomp_data, field) + (offset))
#define IF_EQUAL(value, skip_if_so, skip_if_not) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, skip_if_so, skip_if_not)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)

static bool a_tracer_missed_a_call;

/* All guests are 64-bit and little-endian. */
uint32_t calls_own_arch(void)
{
    /* In our file, the program headers directly follow the ELF header. */
    const Elf64_Ehdr *header = (Elf64_Ehdr *)getauxval(AT_PHDR) - 1;

    return header->e_machine | __AUDIT_ARCH_64BIT | __AUDIT_ARCH_LE;
}

int calls_intercept(const int *numbers, int count)
{
    const struct sock_filter head[] = {
        LOAD(arch, 0),
        IF_EQUAL(calls_own_arch(), 0, count + 1),
        LOAD(nr, 0),
    }, tail[] = {
        RETURN(SECCOMP_RET_ALLOW),
        LOAD(instruction_pointer, sizeof(uint32_t)),
        IF_EQUAL(0, 0, 4),
        LOAD(instruction_pointer, 0),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, RR_PAGE_MASK),
        IF_EQUAL(RR_PAGE, 0, 1),
        RETURN(SECCOMP_RET_ALLOW),
        RETURN(SECCOMP_RET_USER_NOTIF),
    };
    struct sock_filter code[ARRAY_SIZE(head) + count + ARRAY_SIZE(tail)];
    struct sock_filter *next = mempcpy(code, head, sizeof(head));
    struct sock_fprog filter = { ARRAY_SIZE(code), code };

    for (int i = 0; i < count; i++) {
        *next++ = (struct sock_filter)IF_EQUAL(numbers[i], count - i, 0);
    }
    memcpy(next, tail, sizeof(tail));
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                   SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter);
}

static bool is_traced_with_filter(pid_t pid)
{
    int tracer = 0, filters = 0;
    char line[256];
    FILE *status;

    snprintf(line, sizeof(line), "/proc/%d/status", pid);
    status = fopen(line, "re");
    if (!status) {
        return false;
    }
    while (fgets(line, sizeof(line), status)) {
        sscanf(line, "TracerPid: %d", &tracer);
        sscanf(line, "Seccomp_filters: %d", &filters);
    }
    fclose(status);
    return tracer && filters > 1;
}

void calls_answer(int listener, CallFn *handle)
{
    struct seccomp_notif call = { 0 };
    struct seccomp_notif_resp answer = { 0 };

    if (!ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call)) {
        answer.id = call.id;
        a_tracer_missed_a_call |= is_traced_with_filter(call.pid);
        handle(&call, &answer);
        ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
    }
}

const char *calls_explain(void)
{
    return a_tracer_missed_a_call ?
        "a tracer that uses seccomp has missed calls that perfvm intercepts; "
        "for 'perfvm run', --append perfvm_limit_frequency=0 stops that" : NULL;
}
