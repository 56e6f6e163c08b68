/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * POWER CPUs on the counting engine, which has two clients: the core's PMU,
 * and a monitor outside the core that the machine may attach to each thread.
 */

#ifndef PPC_PMU_ENGINE_H
#define PPC_PMU_ENGINE_H

/* A logged branch's traits */
#define PPC_BRANCH_LINKS        1
#define PPC_BRANCH_INDIRECT     2
#define PPC_BRANCH_CONDITIONAL  4

#if defined(TARGET_PPC64) && defined(CONFIG_TCG) && !defined(CONFIG_USER_ONLY)

#include "accel/pmu/engine.h"

/* The engine's privilege levels are MSR[HV PR]. */
enum {
    PPC_LEVEL_GUEST_KERNEL,
    PPC_LEVEL_GUEST_USER,
    PPC_LEVEL_KERNEL,
    PPC_LEVEL_USER,
};

#define PPC_LEVEL_PR 1
#define PPC_LEVEL_HV 2
#define PPC_USER_LEVELS (BIT(PPC_LEVEL_USER) | BIT(PPC_LEVEL_GUEST_USER))

unsigned ppc_pmu_level(CPUState *cs);

/* Each of these runs on the thread that is monitored. */
typedef struct PPCThreadMonitor PPCThreadMonitor;

typedef struct PPCThreadMonitorOps {
    void (*store_ldbar)(PPCThreadMonitor *monitor, uint64_t value);
    /* CTRL, and so perhaps the run latch, has been written. */
    void (*store_ctrl)(PPCThreadMonitor *monitor);
    /* The thread enters the execution loop. */
    void (*resume)(PPCThreadMonitor *monitor);
    /* The thread leaves the loop, perhaps to sleep. Both calls are frequent. */
    void (*suspend)(PPCThreadMonitor *monitor);
    /*
     * A TLB miss. Return true to see every access to the real @page. Unless
     * @retaddr is 0, this may unwind the instruction, which then runs again.
     */
    bool (*watches)(PPCThreadMonitor *monitor, hwaddr page, bool load,
                    uintptr_t retaddr);
    void (*query)(PPCThreadMonitor *monitor, PmuInfo *info);
} PPCThreadMonitorOps;

struct PPCThreadMonitor {
    const PPCThreadMonitorOps *ops;
};

bool ppc_pmu_attach_monitor(PowerPCCPU *cpu, PPCThreadMonitor *monitor,
                            Error **errp);

/* Add the "exact-pmu" property to the CPU's class. */
void ppc_pmu_class_init(ObjectClass *oc);
/*
 * This is separate from ppc_pmu_realize(), since a POWER CPU's realize method
 * can't fail by the time that it calls that.
 */
bool ppc_pmu_check(PowerPCCPU *cpu, Error **errp);
void ppc_pmu_realize(PowerPCCPU *cpu);
void ppc_pmu_unrealize(PowerPCCPU *cpu);
void ppc_pmu_reset(PowerPCCPU *cpu);
void ppc_pmu_exec_enter(PowerPCCPU *cpu);
void ppc_pmu_exec_exit(PowerPCCPU *cpu);

/* Call this before an interrupt changes any state. */
void ppc_pmu_interrupt(PowerPCCPU *cpu, int excp);

/* If the monitor watches the page, make the TLB entry serve one access only. */
static inline void ppc_pmu_tlb_fill(PowerPCCPU *cpu, hwaddr raddr,
                                    MMUAccessType access_type, int *page_bits,
                                    uintptr_t retaddr)
{
    if (cpu->monitor &&
        cpu->monitor->ops->watches(cpu->monitor, raddr & TARGET_PAGE_MASK,
                                   access_type == MMU_DATA_LOAD, retaddr)) {
        *page_bits = 0;
    }
}

#else

static inline void ppc_pmu_class_init(ObjectClass *oc)
{
}

static inline bool ppc_pmu_check(PowerPCCPU *cpu, Error **errp)
{
    return true;
}

static inline void ppc_pmu_realize(PowerPCCPU *cpu)
{
}

static inline void ppc_pmu_unrealize(PowerPCCPU *cpu)
{
}

static inline void ppc_pmu_reset(PowerPCCPU *cpu)
{
}

static inline void ppc_pmu_exec_enter(PowerPCCPU *cpu)
{
}

static inline void ppc_pmu_exec_exit(PowerPCCPU *cpu)
{
}

static inline void ppc_pmu_interrupt(PowerPCCPU *cpu, int excp)
{
}

static inline void ppc_pmu_tlb_fill(PowerPCCPU *cpu, hwaddr raddr,
                                    MMUAccessType access_type, int *page_bits,
                                    uintptr_t retaddr)
{
}

#endif
#endif
