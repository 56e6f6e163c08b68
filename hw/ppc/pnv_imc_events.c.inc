/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Every event that In-Memory Collection counts. The device, the catalog and
 * docs/imc.md (through scripts/imc-docs) all come from this table.
 *
 * An event's place in its list decides its offset in the guest's memory, which
 * users can name in perf: only append. Names from CS_BRU_CMPL on are IBM's, in
 * the catalog of POWER9 or of POWER10, as are CS_INST and CS_PCYC.
 *
 * Columns: name, the engine's sources, privilege levels, scale, unit, meaning.
 * A family has no levels, and stands for NAME, NAME_USER and NAME_KERNEL.
 */

CORE_EVENT("CS_INST", PMU_EVENT_INSNS, ALL, "1", "instructions",
           "Instructions completed")
CORE_EVENT("CS_INST_USER", PMU_EVENT_INSNS, USER, "1", "instructions",
           "Instructions completed in user mode")
CORE_EVENT("CS_INST_KERNEL", PMU_EVENT_INSNS, KERNEL, "1", "instructions",
           "Instructions completed in the kernel and OPAL")
CORE_EVENT("CS_INST_GUEST_USER", PMU_EVENT_INSNS, GUEST_USER, "1",
           "instructions", "Instructions completed in a KVM guest's user mode")
CORE_EVENT("CS_INST_GUEST_KERNEL", PMU_EVENT_INSNS, GUEST_KERNEL, "1",
           "instructions", "Instructions completed in a KVM guest's kernel")
CORE_EVENT("CS_PCYC", PMU_EVENT_CYCLES, ALL, "1", "cycles",
           "Cycles")
CORE_EVENT("CS_PCYC_USER", PMU_EVENT_CYCLES, USER, "1", "cycles",
           "Cycles in user mode")
CORE_EVENT("CS_PCYC_KERNEL", PMU_EVENT_CYCLES, KERNEL, "1", "cycles",
           "Cycles in the kernel and OPAL")
CORE_EVENT("CS_PCYC_GUEST_USER", PMU_EVENT_CYCLES, GUEST_USER, "1", "cycles",
           "Cycles in a KVM guest's user mode")
CORE_EVENT("CS_PCYC_GUEST_KERNEL", PMU_EVENT_CYCLES, GUEST_KERNEL, "1",
           "cycles", "Cycles in a KVM guest's kernel")
CORE_EVENT("CS_L1D_MISS", PMU_DATA_REACHED(L2), ALL, "1", "misses",
           "Loads and stores that missed the L1 (timing model only)")
CORE_EVENT("CS_L3_MISS", PMU_ANY_REACHED(MEMORY), ALL, "1", "misses",
           "Accesses that missed the last level (timing model only)")
CORE_EVENT("CS_DTLB_MISS", PMU_MODELLED(DTLB_WALK), ALL, "1", "misses",
           "Loads and stores that missed both TLBs (timing model only)")
CORE_EVENT("CS_BR_MPRED", PMU_EVENT_BRANCH_MISSES, ALL, "1", "misses",
           "Mispredicted branches (timing model only)")
CORE_FAMILY("CS_BRU_CMPL", PMU_EVENT_BRANCHES, "1", "branches",
            "Branches completed")
CORE_FAMILY("CS_BR_TAKEN", PMU_EVENT_TAKEN, "1", "branches",
            "Branches taken")
CORE_FAMILY("CS_32MHZ_CYC", PMU_EVENT_CYCLES, "0.032", "ticks",
            "The time of the cycles at 1 GHz, in ticks of 32 MHz")
CORE_FAMILY("CS_1PLUS_PPC_CMPL", PMU_EVENT_INSNS, "1", "cycles",
            "Cycles in which an instruction completed")
CORE_FAMILY("CS_PPC_DISP", PMU_EVENT_INSNS, "1", "instructions",
            "Instructions dispatched, which all complete")
CORE_EVENT("INST", PMU_EVENT_INSNS, ALL, "1", "instructions",
           "Instructions completed")
CORE_EVENT("PCYC", PMU_EVENT_CYCLES, ALL, "1", "cycles",
           "Cycles")
CORE_EVENT("NON_IDLE_INST", PMU_EVENT_INSNS, BUSY(ALL), "1", "instructions",
           "Instructions completed with the run latch set")
CORE_EVENT("NON_IDLE_PCYC", PMU_EVENT_CYCLES, BUSY(ALL), "1", "cycles",
           "Cycles with the run latch set")
CORE_EVENT("MSR_HV_INST", PMU_EVENT_INSNS, BUSY(KERNEL), "1", "instructions",
           "Non-idle instructions in the kernel and OPAL")
CORE_EVENT("MSR_HV_PCYC", PMU_EVENT_CYCLES, KERNEL, "1", "cycles",
           "Cycles in the kernel and OPAL")
CORE_EVENT("HV_INST", PMU_EVENT_INSNS, BUSY(KERNEL), "1", "instructions",
           "Non-idle instructions in the kernel and OPAL")
CORE_EVENT("HV_PCYC", PMU_EVENT_CYCLES, KERNEL, "1", "cycles",
           "Cycles in the kernel and OPAL")
CORE_EVENT("MSR_AJUNCT_INST", PMU_EVENT_INSNS, BUSY(USER), "1", "instructions",
           "Non-idle instructions in user mode")
CORE_EVENT("MSR_ADJUNCT_PCYC", PMU_EVENT_CYCLES, USER, "1", "cycles",
           "Cycles in user mode")
CORE_EVENT("ADJUNCT_INST", PMU_EVENT_INSNS, BUSY(USER), "1", "instructions",
           "Non-idle instructions in user mode")
CORE_EVENT("ADJUNCT_PCYC", PMU_EVENT_CYCLES, USER, "1", "cycles",
           "Cycles in user mode")
CORE_EVENT("MSR_PRIV_INST", PMU_EVENT_INSNS, BUSY(GUEST_KERNEL), "1",
           "instructions", "Non-idle instructions in a KVM guest's kernel")
CORE_EVENT("MSR_PRIV_PCYC", PMU_EVENT_CYCLES, GUEST_KERNEL, "1", "cycles",
           "Cycles in a KVM guest's kernel")
CORE_EVENT("PRIV_INST", PMU_EVENT_INSNS, BUSY(GUEST_KERNEL), "1",
           "instructions", "Non-idle instructions in a KVM guest's kernel")
CORE_EVENT("PRIV_PCYC", PMU_EVENT_CYCLES, GUEST_KERNEL, "1", "cycles",
           "Cycles in a KVM guest's kernel")
CORE_EVENT("MSR_PROB_INST", PMU_EVENT_INSNS, BUSY(GUEST_USER), "1",
           "instructions", "Non-idle instructions in a KVM guest's user mode")
CORE_EVENT("MSR_PROB_PCYC", PMU_EVENT_CYCLES, GUEST_USER, "1", "cycles",
           "Cycles in a KVM guest's user mode")
CORE_EVENT("PROB_INST", PMU_EVENT_INSNS, BUSY(GUEST_USER), "1", "instructions",
           "Non-idle instructions in a KVM guest's user mode")
CORE_EVENT("PROB_PCYC", PMU_EVENT_CYCLES, GUEST_USER, "1", "cycles",
           "Cycles in a KVM guest's user mode")
CORE_EVENT("CS_BR_MPRED_USER", PMU_EVENT_BRANCH_MISSES, USER, "1", "misses",
           "Mispredicted branches in user mode (timing model only)")
CORE_EVENT("CS_BR_MPRED_KERNEL", PMU_EVENT_BRANCH_MISSES, KERNEL, "1", "misses",
           "Mispredicted branches in the kernel (timing model only)")
CORE_FAMILY("CS_CMPLU_STALL_PCYC", PMU_EVENT_STALLS, "1", "cycles",
            "Cycles in which nothing completed (timing model only)")
CORE_FAMILY("CS_ST_FIN", PMU_REACHED(STORE, L1), "1", "stores",
            "Stores (timing model only)")
CORE_FAMILY("CS_ST_MISS_L1", PMU_REACHED(STORE, L2), "1", "misses",
            "Stores that missed the L1 (timing model only)")
CORE_FAMILY("CS_MISS_L1_LDATA", PMU_REACHED(LOAD, L2), "1", "misses",
            "Loads that missed the L1 (timing model only)")
CORE_FAMILY("CS_L1_MISS_IFETCH", PMU_REACHED(FETCH, L2), "1", "misses",
            "Fetches that missed the L1 (timing model only)")
CORE_FAMILY("CS_FROM_L2_LDATA", PMU_SERVED(LOAD, L2), "1", "loads",
            "Loads from the L2 (timing model only)")
CORE_FAMILY("CS_FROM_L3_LDATA", PMU_SERVED(LOAD, LLC), "1", "loads",
            "Loads from the last level (timing model only)")
CORE_FAMILY("CS_FROM_MEM_LDATA", PMU_SERVED(LOAD, MEMORY), "1", "loads",
            "Loads from memory (timing model only)")
CORE_FAMILY("CS_FROM_ON_CHIP_L2_LDATA", PMU_MODELLED(CONTENDED_LOAD), "1",
            "loads",
            "Loads of a line that another CPU wrote (timing model only)")
CORE_FAMILY("CS_FROM_L2_IFETCH", PMU_SERVED(FETCH, L2), "1", "fetches",
            "Fetches from the L2 (timing model only)")
CORE_FAMILY("CS_FROM_L3_IFETCH", PMU_SERVED(FETCH, LLC), "1", "fetches",
            "Fetches from the last level (timing model only)")
CORE_FAMILY("CS_FROM_MEM_IFETCH", PMU_SERVED(FETCH, MEMORY), "1", "fetches",
            "Fetches from memory (timing model only)")
CORE_FAMILY("CS_FROM_MEM_LOCAL", PMU_ANY_REACHED(MEMORY), "1", "misses",
            "Accesses that missed the last level (timing model only)")
CORE_FAMILY("CS_DERAT_MISS", PMU_EVENT_DTLB_MISSES, "1", "misses",
            "Misses of the first data TLB (timing model only)")
CORE_FAMILY("CS_IERAT_MISS", PMU_EVENT_ITLB_MISSES, "1", "misses",
            "Misses of the first instruction TLB (timing model only)")
CORE_FAMILY("CS_DTLB_RELOAD", PMU_MODELLED(DTLB_WALK), "1", "misses",
            "Page walks for data (timing model only)")
CORE_FAMILY("CS_ITLB_RELOAD", PMU_MODELLED(ITLB_WALK), "1", "misses",
            "Page walks for instructions (timing model only)")
CORE_EVENT("L1_ICACHE_MISS", PMU_REACHED(FETCH, L2), ALL, "1", "misses",
           "Fetches that missed the L1 (timing model only)")
CORE_EVENT("DATA_FROM_L2MISS", PMU_REACHED(LOAD, LLC), ALL, "1", "misses",
           "Loads that missed the L2 (timing model only)")
CORE_EVENT("DATA_FROM_L3MISS", PMU_REACHED(LOAD, MEMORY), ALL, "1", "misses",
           "Loads that missed the last level (timing model only)")
CORE_EVENT("DATA_FROM_MEMORY", PMU_REACHED(LOAD, MEMORY), ALL, "1", "misses",
           "Loads that missed the last level (timing model only)")
CORE_EVENT("DATA_FROM_LMEM", PMU_REACHED(LOAD, MEMORY), ALL, "1", "misses",
           "Loads that missed the last level (timing model only)")
CORE_EVENT("INST_FROM_L2MISS", PMU_REACHED(FETCH, LLC), ALL, "1", "misses",
           "Fetches that missed the L2 (timing model only)")
CORE_EVENT("INST_FROM_L3MISS", PMU_REACHED(FETCH, MEMORY), ALL, "1", "misses",
           "Fetches that missed the last level (timing model only)")
CORE_EVENT("INST_FROM_MEMORY", PMU_REACHED(FETCH, MEMORY), ALL, "1", "misses",
           "Fetches that missed the last level (timing model only)")
CORE_EVENT("INST_FROM_LMEM", PMU_REACHED(FETCH, MEMORY), ALL, "1", "misses",
           "Fetches that missed the last level (timing model only)")
CORE_EVENT("DERAT_MISS", PMU_EVENT_DTLB_MISSES, ALL, "1", "misses",
           "Misses of the first data TLB (timing model only)")
CORE_EVENT("IERAT_MISS", PMU_EVENT_ITLB_MISSES, ALL, "1", "misses",
           "Misses of the first instruction TLB (timing model only)")
CORE_EVENT("DTLB_MISS", PMU_MODELLED(DTLB_WALK), ALL, "1", "misses",
           "Page walks for data (timing model only)")
CORE_EVENT("ITLB_MISS", PMU_MODELLED(ITLB_WALK), ALL, "1", "misses",
           "Page walks for instructions (timing model only)")

NEST_EVENT("RD_BYTES", BIT(PMU_SRC_BYTES_READ), ALL, "1", "bytes",
           "Bytes that the chip's threads loaded")
NEST_EVENT("WR_BYTES", BIT(PMU_SRC_BYTES_WRITTEN), ALL, "1", "bytes",
           "Bytes that the chip's threads stored")
NEST_EVENT("RW_MIB", PMU_EVENT_BYTES, ALL, "9.5367431640625e-7", "MiB",
           "Bytes loaded and stored, scaled to MiB")
NEST_EVENT("128B_RD_DISP_PORT01", LINES_READ, ALL, "1", "lines",
           "Lines read from memory (timing model only)")
