/*
 * Run a loop in a KVM guest, and print what that guest's own PMU has counted:
 * instructions, then branches.
 *
 * Usage: kvm-loop-ARCH ITERATIONS
 *
 * This is the part that kvm-loop-x86_64.c and kvm-loop-aarch64.c share.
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

/* Each architecture defines these, and FINAL_EXIT before it includes this. */
extern const char guest_start[], guest_end[];
static void set_up_vcpu(int kvm, int vm, int vcpu, uint64_t iterations);
static void print_counts(int vcpu);

static int check(int result, const char *step)
{
    if (result < 0) {
        err(1, "%s", step);
    }
    return result;
}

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
        errx(2, "usage: kvm-loop-ARCH ITERATIONS");
    }
    memcpy(ram, guest_start, guest_end - guest_start);

    kvm = check(open("/dev/kvm", O_RDWR), "/dev/kvm");
    vm = KVM(kvm, KVM_CREATE_VM, 0);
    KVM(vm, KVM_SET_USER_MEMORY_REGION, &region);
    vcpu = KVM(vm, KVM_CREATE_VCPU, 0);
    run = map_shared(vcpu, KVM(kvm, KVM_GET_VCPU_MMAP_SIZE, 0));
    set_up_vcpu(kvm, vm, vcpu, atoll(argv[1]));

    KVM(vcpu, KVM_RUN, 0);
    if (run->exit_reason != FINAL_EXIT) {
        errx(1, "the guest stopped for reason %u", run->exit_reason);
    }
    print_counts(vcpu);
    return 0;
}
