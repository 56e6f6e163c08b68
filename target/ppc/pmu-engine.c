/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Connect a POWER CPU to the counting engine, its PMU and its monitor */

#include "qemu/osdep.h"
#include "qapi/error.h"
#include "qemu/units.h"
#include "accel/pmu/exec.h"
#include "cpu.h"
#include "exec/helper-proto.h"
#include "exact-pmu.h"
#include "pmu-engine.h"

/* The MMU indexes with bit 1 set. See hreg_compute_hflags_value(). */
#define REAL_MODE_MMU_INDICES 0xcc

unsigned ppc_pmu_level(CPUState *cs)
{
    target_ulong msr = cpu_env(cs)->msr;

    return (FIELD_EX64(msr, MSR, HV) ? PPC_LEVEL_HV : 0) |
           (FIELD_EX64(msr, MSR, PR) ? PPC_LEVEL_PR : 0);
}

static void query_counters(CPUState *cs, PmuInfo *info)
{
    PowerPCCPU *cpu = POWERPC_CPU(cs);

    if (cpu->exact_pmu) {
        exact_pmu_query(cpu->exact_pmu, info);
    }
    if (cpu->monitor) {
        cpu->monitor->ops->query(cpu->monitor, info);
    }
}

/* The CPU's class gives the sizes of the first-level caches only. */
static void describe(CPUState *cs, struct qemu_pmu_cpu *info)
{
    info->l1i.bytes = POWERPC_CPU_GET_CLASS(cs)->l1_icache_size;
    info->l1d.bytes = POWERPC_CPU_GET_CLASS(cs)->l1_dcache_size;
    info->line_bytes = cpu_env(cs)->dcache_line_size;
    info->page_bytes = 64 * KiB;
}

static void *find_register(CPUState *cs, PMURegister which, size_t *size)
{
    static const uint8_t numbers[] = {
        [PMU_STACK_POINTER] = 1,
        [PMU_FIRST_ARGUMENT] = 3,
        [PMU_SECOND_ARGUMENT] = 4,
        [PMU_THIRD_ARGUMENT] = 5,
        [PMU_RESULT] = 3,
        [PMU_SYSTEM_CALL] = 0,
        [PMU_REQUEST_POINTER] = 4,
        [PMU_REQUEST_ANSWER] = 3,
    };

    *size = sizeof(target_ulong);
    return &cpu_env(cs)->gpr[numbers[which]];
}

/*
 * Valgrind's client request, which marks a measured region, in little-endian:
 * rotate r0 by 3, 13, 61 and 51, and OR r1 with itself.
 */
#define REQUEST "\x00\x18\x00\x78\x00\x68\x00\x78\x02\xe8\x00\x78" \
                "\x02\x98\x00\x78\x78\x0b\x21\x7c"

static const PMUTarget ppc_pmu_target = {
    .level_names = {
        [PPC_LEVEL_GUEST_KERNEL] = "guest-kernel",
        [PPC_LEVEL_GUEST_USER] = "guest-user",
        [PPC_LEVEL_KERNEL] = "kernel",
        [PPC_LEVEL_USER] = "user",
    },
    .level = ppc_pmu_level,
    .user_levels = PPC_USER_LEVELS,
    .usual_user_level = PPC_LEVEL_USER,
    .physical_mmu_modes = REAL_MODE_MMU_INDICES,
    .describe = describe,
    .find_register = find_register,
    .request = REQUEST,
    .request_size = sizeof(REQUEST) - 1,
    .query = query_counters,
};

bool ppc_pmu_attach_monitor(PowerPCCPU *cpu, PPCThreadMonitor *monitor,
                            Error **errp)
{
    if (!pmu_engine_realize(CPU(cpu), &ppc_pmu_target, errp)) {
        return false;
    }
    cpu->monitor = monitor;
    return true;
}

static bool get_exact_pmu(Object *obj, Error **errp)
{
    return POWERPC_CPU(obj)->want_exact_pmu;
}

static void set_exact_pmu(Object *obj, bool value, Error **errp)
{
    if (qdev_is_realized(DEVICE(obj))) {
        error_setg(errp, "exact-pmu can be set only at start-up");
        return;
    }
    POWERPC_CPU(obj)->want_exact_pmu = value;
}

void ppc_pmu_class_init(ObjectClass *oc)
{
    object_class_property_add_bool(oc, "exact-pmu", get_exact_pmu,
                                   set_exact_pmu);
    object_class_property_set_description(oc, "exact-pmu",
        "Count cycles, instructions and branches exactly (POWER9 and later)");
}

bool ppc_pmu_check(PowerPCCPU *cpu, Error **errp)
{
    if (!cpu->want_exact_pmu) {
        return true;
    }
    if (!(POWERPC_CPU_GET_CLASS(cpu)->insns_flags2 & PPC2_ISA300)) {
        error_setg(errp, "exact-pmu needs a POWER9 or later CPU");
        return false;
    }
    return pmu_engine_available(errp);
}

void ppc_pmu_realize(PowerPCCPU *cpu)
{
    if (cpu->want_exact_pmu) {
        pmu_engine_realize(CPU(cpu), &ppc_pmu_target, &error_abort);
        cpu->exact_pmu = exact_pmu_new(cpu);
    }
}

void ppc_pmu_unrealize(PowerPCCPU *cpu)
{
    g_clear_pointer(&cpu->exact_pmu, exact_pmu_free);
}

void ppc_pmu_reset(PowerPCCPU *cpu)
{
    if (cpu->exact_pmu) {
        exact_pmu_load_sprs(cpu->exact_pmu);
        exact_bhrb_reset(exact_pmu_bhrb(cpu->exact_pmu));
    }
}

void ppc_pmu_exec_enter(PowerPCCPU *cpu)
{
    if (cpu->monitor) {
        cpu->monitor->ops->resume(cpu->monitor);
    }
}

void ppc_pmu_exec_exit(PowerPCCPU *cpu)
{
    if (cpu->monitor) {
        cpu->monitor->ops->suspend(cpu->monitor);
    }
}

static PMUTrap trap_of(int excp)
{
    switch (excp) {
    case POWERPC_EXCP_SYSCALL:
    case POWERPC_EXCP_SYSCALL_VECTORED:
        return PMU_TRAP_SYSTEM_CALL;
    case POWERPC_EXCP_DSI:
    case POWERPC_EXCP_ISI:
        return PMU_TRAP_PAGE_FAULT;
    case POWERPC_EXCP_EXTERNAL:
    case POWERPC_EXCP_HVIRT:
    case POWERPC_EXCP_DECR:
    case POWERPC_EXCP_HDECR:
    case POWERPC_EXCP_SDOOR:
    case POWERPC_EXCP_SDOOR_HV:
    case POWERPC_EXCP_PERFM:
        return PMU_TRAP_INTERRUPT;
    default:
        return PMU_TRAP_OTHER;
    }
}

void ppc_pmu_interrupt(PowerPCCPU *cpu, int excp)
{
    /* If an sc triggers a sample, take it now, so that it shows the caller. */
    if (CPU(cpu)->pmu.active) {
        pmu_engine_leave(CPU(cpu));
        pmu_engine_add(CPU(cpu), PMU_SRC_INTERRUPT,
                       trap_of(excp) == PMU_TRAP_INTERRUPT);
        pmu_engine_trap(CPU(cpu), trap_of(excp));
    }
}

void helper_exact_pmu_save(CPUPPCState *env)
{
    exact_pmu_save_sprs(env_archcpu(env)->exact_pmu);
}

void helper_exact_pmu_load(CPUPPCState *env)
{
    exact_pmu_load_sprs(env_archcpu(env)->exact_pmu);
}

void helper_store_ldbar(CPUPPCState *env, target_ulong value)
{
    PPCThreadMonitor *monitor = env_archcpu(env)->monitor;

    env->spr[SPR_LDBAR] = value;
    monitor->ops->store_ldbar(monitor, value);
}

void helper_monitor_ctrl(CPUPPCState *env)
{
    PPCThreadMonitor *monitor = env_archcpu(env)->monitor;

    monitor->ops->store_ctrl(monitor);
}
