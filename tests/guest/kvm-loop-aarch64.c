/*
 * A KVM guest for AArch64 that counts its own loop. See kvm-loop.h.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#define FINAL_EXIT KVM_EXIT_MMIO
#include "kvm-loop.h"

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
