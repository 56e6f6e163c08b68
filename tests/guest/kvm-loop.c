/*
 * Run a loop in a KVM guest, and print what that guest's own PMU has counted:
 * instructions, then branches.
 *
 * Usage: kvm-loop ITERATIONS
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <err.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

/* The guest's RAM starts at address 0, and its code is copied there. */
#define RAM_SIZE 0x10000

#define KVM(fd, request, argument) \
    check(ioctl(fd, request, argument), #request)

extern const char guest_start[], guest_end[];

static int check(int result, const char *step)
{
    if (result < 0) {
        err(1, "%s", step);
    }
    return result;
}

#ifdef __x86_64__

#define FINAL_EXIT KVM_EXIT_HLT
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

#else

#define FINAL_EXIT KVM_EXIT_MMIO

/* EL1. X0 has the iterations, and the counts end in X1 and X2. */
asm(".pushsection .rodata\n"
    ".balign 4\n"
    "guest_start:\n"
    "   mov x1, #0x08\n"                /* Counter 0: INST_RETIRED */
    "   msr pmevtyper0_el0, x1\n"
    "   mov x1, #0x21\n"                /* Counter 1: BR_RETIRED */
    "   msr pmevtyper1_el0, x1\n"
    "   mov x1, #-1\n"                  /* KVM resets this mask to junk */
    "   msr pmintenclr_el1, x1\n"
    "   mov x1, #3\n"
    "   msr pmcntenset_el0, x1\n"
    "   msr pmcr_el0, x1\n"             /* Zero the counters, and start */
    "1: nop\n"
    "   subs x0, x0, #1\n"
    "   b.ne 1b\n"
    "   mrs x1, pmevcntr0_el0\n"
    "   mrs x2, pmevcntr1_el0\n"
    "   mov x3, #0x10000\n"             /* A store beyond RAM ends the run */
    "   str xzr, [x3]\n"
    "guest_end:\n"
    ".popsection");

static void access_x_register(int vcpu, unsigned long request, int number,
                              uint64_t *value)
{
    struct kvm_one_reg reg = {
        .id = KVM_REG_ARM64 | KVM_REG_SIZE_U64 | KVM_REG_ARM_CORE | 2 * number,
        .addr = (uintptr_t)value,
    };

    KVM(vcpu, request, &reg);
}

static void set_up_vcpu(int kvm, int vm, int vcpu, uint64_t iterations)
{
    struct kvm_device_attr start_pmu = {
        .group = KVM_ARM_VCPU_PMU_V3_CTRL,
        .attr = KVM_ARM_VCPU_PMU_V3_INIT,
    };
    struct kvm_vcpu_init init;

    KVM(vm, KVM_ARM_PREFERRED_TARGET, &init);
    init.features[0] |= 1 << KVM_ARM_VCPU_PMU_V3;
    KVM(vcpu, KVM_ARM_VCPU_INIT, &init);
    KVM(vcpu, KVM_SET_DEVICE_ATTR, &start_pmu);
    access_x_register(vcpu, KVM_SET_ONE_REG, 0, &iterations);
}

static void print_counts(int vcpu)
{
    uint64_t instructions, branches;

    access_x_register(vcpu, KVM_GET_ONE_REG, 1, &instructions);
    access_x_register(vcpu, KVM_GET_ONE_REG, 2, &branches);
    printf("%lu %lu\n", instructions, branches);
}

#endif

static void *map_shared(int fd, size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_SHARED | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);

    if (memory == MAP_FAILED) {
        err(1, "mmap");
    }
    return memory;
}

int main(int argc, char **argv)
{
    char *ram = map_shared(-1, RAM_SIZE);
    struct kvm_userspace_memory_region region = {
        .memory_size = RAM_SIZE,
        .userspace_addr = (uintptr_t)ram,
    };
    struct kvm_run *run;
    int kvm, vm, vcpu;

    if (argc != 2) {
        errx(2, "usage: kvm-loop ITERATIONS");
    }
    memcpy(ram, guest_start, guest_end - guest_start);

    kvm = check(open("/dev/kvm", O_RDWR), "/dev/kvm");
    vm = KVM(kvm, KVM_CREATE_VM, 0);
    KVM(vm, KVM_SET_USER_MEMORY_REGION, &region);
    vcpu = KVM(vm, KVM_CREATE_VCPU, 0);
    run = map_shared(vcpu, KVM(kvm, KVM_GET_VCPU_MMAP_SIZE, 0));
    set_up_vcpu(kvm, vm, vcpu, strtoull(argv[1], NULL, 0));

    KVM(vcpu, KVM_RUN, 0);
    if (run->exit_reason != FINAL_EXIT) {
        errx(1, "the guest stopped for reason %u", run->exit_reason);
    }
    print_counts(vcpu);
    return 0;
}
