/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Print the kernel's instructions per sample, for a BPF overflow handler that
 * does much work: first without a branch snapshot before it, then with one.
 */

#include <linux/bpf.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/ioctl.h>

#include "events.h"

#define WORK    3000
#define PERIOD  100000
#define MOVE(r, value) { BPF_ALU64 | BPF_MOV | BPF_K, r, .imm = value }

static int load_handler(int helper)
{
    static struct bpf_insn code[WORK];
    const struct bpf_insn call[] = {
        { BPF_ALU64 | BPF_MOV | BPF_X, 1, 10 },
        { BPF_ALU64 | BPF_ADD | BPF_K, 1, .imm = -24 },
        MOVE(2, 24), MOVE(3, 0), { BPF_JMP | BPF_CALL, .imm = helper },
    };
    int fd;

    for (int i = 0; i < WORK; i++) {
        code[i] = i < 5 ? call[i] : (struct bpf_insn) MOVE(0, 0);
    }
    code[WORK - 1] = (struct bpf_insn) { BPF_JMP | BPF_EXIT };
    fd = syscall(SYS_bpf, BPF_PROG_LOAD, &(union bpf_attr) {
        .prog_type = BPF_PROG_TYPE_PERF_EVENT, .insn_cnt = WORK,
        .insns = (long)code, .license = (long)"GPL",
    }, offsetof(union bpf_attr, log_level));
    if (fd < 0) {
        err(1, "bpf");
    }
    return fd;
}

static long kernel_instructions_per_sample(int helper)
{
    struct perf_event_attr attr = { .config = PERF_COUNT_HW_INSTRUCTIONS };
    int handler = load_handler(helper), kernel, sampler;
    long result;

    attr.exclude_user = 1;
    kernel = open_event(attr, 0, -1);
    attr = (struct perf_event_attr) {
        .config = PERF_COUNT_HW_INSTRUCTIONS, .exclude_kernel = 1,
        .sample_period = PERIOD, .sample_type = PERF_SAMPLE_BRANCH_STACK,
        .branch_sample_type = PERF_SAMPLE_BRANCH_ANY,
    };
    sampler = open_event(attr, 0, -1);
    if (ioctl(sampler, PERF_EVENT_IOC_SET_BPF, handler)) {
        err(1, "ioctl");
    }
    for (long laps = 1000 * PERIOD; laps--;) {
        asm volatile("");
    }
    result = read_count(kernel) / (read_count(sampler) / PERIOD);
    close(sampler);
    close(kernel);
    return result;
}

int main(void)
{
    printf("%ld\n", kernel_instructions_per_sample(BPF_FUNC_ktime_get_ns));
    printf("%ld\n",
           kernel_instructions_per_sample(BPF_FUNC_get_branch_snapshot));
    return 0;
}
