/*
 * A KVM guest for x86-64 that counts its own loop. See kvm-loop.h.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#define FINAL_EXIT KVM_EXIT_HLT
#include "kvm-loop.h"

#define MAX_CPUID_ENTRIES 256

/* Real mode. EBX has the iterations, and the counts end in ESI and EDI. */
asm(".pushsection .rodata\n"
    ".code16\n"
    "guest_start:\n"
    "   xor %edx, %edx\n"
    "   mov $0xc0010202, %ecx\n"        /* Counter 1: branches */
    "   mov $0x4300c2, %eax\n"
    "   wrmsr\n"
    "   mov $0xc0010200, %ecx\n"        /* Counter 0: instructions */
    "   mov $0x4300c0, %eax\n"
    "   wrmsr\n"
    "1: nop\n"
    "   dec %ebx\n"
    "   jnz 1b\n"
    "   xor %ecx, %ecx\n"
    "   rdpmc\n"
    "   mov %eax, %esi\n"
    "   inc %ecx\n"
    "   rdpmc\n"
    "   mov %eax, %edi\n"
    "   hlt\n"
    "guest_end:\n"
    ".code64\n"
    ".popsection");

static void set_up_vcpu(int kvm, int vm, int vcpu, uint64_t iterations)
{
    struct kvm_cpuid2 *cpuid = calloc(
        1, sizeof(*cpuid) + MAX_CPUID_ENTRIES * sizeof(cpuid->entries[0]));
    struct kvm_regs regs = { .rbx = iterations, .rflags = 2 };
    struct kvm_sregs sregs;

    /* KVM gives the guest the PMU that its CPUID announces. */
    cpuid->nent = MAX_CPUID_ENTRIES;
    KVM(kvm, KVM_GET_SUPPORTED_CPUID, cpuid);
    KVM(vcpu, KVM_SET_CPUID2, cpuid);
    free(cpuid);

    KVM(vcpu, KVM_GET_SREGS, &sregs);
    sregs.cs.base = 0;
    sregs.cs.selector = 0;
    KVM(vcpu, KVM_SET_SREGS, &sregs);
    KVM(vcpu, KVM_SET_REGS, &regs);
}

static void print_counts(int vcpu)
{
    struct kvm_regs regs;

    KVM(vcpu, KVM_GET_REGS, &regs);
    printf("%llu %llu\n", regs.rsi, regs.rdi);
}
