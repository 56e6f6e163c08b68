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

CORE_EVENT("CS_INST", INSNS, ALL, "1", "instructions",
           "Instructions completed")
CORE_EVENT("CS_INST_USER", INSNS, USER, "1", "instructions",
           "Instructions completed in user mode")
CORE_EVENT("CS_INST_KERNEL", INSNS, KERNEL, "1", "instructions",
           "Instructions completed in the kernel and OPAL")
CORE_EVENT("CS_INST_GUEST_USER", INSNS, GUEST_USER, "1", "instructions",
           "Instructions completed in a KVM guest's user mode")
CORE_EVENT("CS_INST_GUEST_KERNEL", INSNS, GUEST_KERNEL, "1", "instructions",
           "Instructions completed in a KVM guest's kernel")
CORE_EVENT("CS_PCYC", CYCLES, ALL, "1", "cycles",
           "Cycles")
CORE_EVENT("CS_PCYC_USER", CYCLES, USER, "1", "cycles",
           "Cycles in user mode")
CORE_EVENT("CS_PCYC_KERNEL", CYCLES, KERNEL, "1", "cycles",
           "Cycles in the kernel and OPAL")
CORE_EVENT("CS_PCYC_GUEST_USER", CYCLES, GUEST_USER, "1", "cycles",
           "Cycles in a KVM guest's user mode")
CORE_EVENT("CS_PCYC_GUEST_KERNEL", CYCLES, GUEST_KERNEL, "1", "cycles",
           "Cycles in a KVM guest's kernel")
CORE_EVENT("CS_L1D_MISS", L1D_MISSES, ALL, "1", "misses",
           "Loads and stores that missed the L1 (timing model only)")
CORE_EVENT("CS_L3_MISS", LLC_MISSES, ALL, "1", "misses",
           "Accesses that missed the last level (timing model only)")
CORE_EVENT("CS_DTLB_MISS", DTLB_WALKS, ALL, "1", "misses",
           "Loads and stores that missed both TLBs (timing model only)")
CORE_EVENT("CS_BR_MPRED", BRANCH_MISSES, ALL, "1", "misses",
           "Mispredicted branches (timing model only)")
CORE_FAMILY("CS_BRU_CMPL", BRANCHES, "1", "branches",
            "Branches completed")
CORE_FAMILY("CS_BR_TAKEN", TAKEN, "1", "branches",
            "Branches taken")
CORE_FAMILY("CS_32MHZ_CYC", CYCLES, "0.032", "ticks",
            "The time of the cycles at 1 GHz, in ticks of 32 MHz")
CORE_FAMILY("CS_1PLUS_PPC_CMPL", INSNS, "1", "cycles",
            "Cycles in which an instruction completed")
CORE_FAMILY("CS_PPC_DISP", INSNS, "1", "instructions",
            "Instructions dispatched, which all complete")
CORE_EVENT("INST", INSNS, ALL, "1", "instructions",
           "Instructions completed")
CORE_EVENT("PCYC", CYCLES, ALL, "1", "cycles",
           "Cycles")
CORE_EVENT("NON_IDLE_INST", INSNS, BUSY(ALL), "1", "instructions",
           "Instructions completed with the run latch set")
CORE_EVENT("NON_IDLE_PCYC", CYCLES, BUSY(ALL), "1", "cycles",
           "Cycles with the run latch set")
CORE_EVENT("MSR_HV_INST", INSNS, BUSY(KERNEL), "1", "instructions",
           "Non-idle instructions in the kernel and OPAL")
CORE_EVENT("MSR_HV_PCYC", CYCLES, KERNEL, "1", "cycles",
           "Cycles in the kernel and OPAL")
CORE_EVENT("HV_INST", INSNS, BUSY(KERNEL), "1", "instructions",
           "Non-idle instructions in the kernel and OPAL")
CORE_EVENT("HV_PCYC", CYCLES, KERNEL, "1", "cycles",
           "Cycles in the kernel and OPAL")
CORE_EVENT("MSR_AJUNCT_INST", INSNS, BUSY(USER), "1", "instructions",
           "Non-idle instructions in user mode")
CORE_EVENT("MSR_ADJUNCT_PCYC", CYCLES, USER, "1", "cycles",
           "Cycles in user mode")
CORE_EVENT("ADJUNCT_INST", INSNS, BUSY(USER), "1", "instructions",
           "Non-idle instructions in user mode")
CORE_EVENT("ADJUNCT_PCYC", CYCLES, USER, "1", "cycles",
           "Cycles in user mode")
CORE_EVENT("MSR_PRIV_INST", INSNS, BUSY(GUEST_KERNEL), "1", "instructions",
           "Non-idle instructions in a KVM guest's kernel")
CORE_EVENT("MSR_PRIV_PCYC", CYCLES, GUEST_KERNEL, "1", "cycles",
           "Cycles in a KVM guest's kernel")
CORE_EVENT("PRIV_INST", INSNS, BUSY(GUEST_KERNEL), "1", "instructions",
           "Non-idle instructions in a KVM guest's kernel")
CORE_EVENT("PRIV_PCYC", CYCLES, GUEST_KERNEL, "1", "cycles",
           "Cycles in a KVM guest's kernel")
CORE_EVENT("MSR_PROB_INST", INSNS, BUSY(GUEST_USER), "1", "instructions",
           "Non-idle instructions in a KVM guest's user mode")
CORE_EVENT("MSR_PROB_PCYC", CYCLES, GUEST_USER, "1", "cycles",
           "Cycles in a KVM guest's user mode")
CORE_EVENT("PROB_INST", INSNS, BUSY(GUEST_USER), "1", "instructions",
           "Non-idle instructions in a KVM guest's user mode")
CORE_EVENT("PROB_PCYC", CYCLES, GUEST_USER, "1", "cycles",
           "Cycles in a KVM guest's user mode")
CORE_EVENT("CS_BR_MPRED_USER", BRANCH_MISSES, USER, "1", "misses",
           "Mispredicted branches in user mode (timing model only)")
CORE_EVENT("CS_BR_MPRED_KERNEL", BRANCH_MISSES, KERNEL, "1", "misses",
           "Mispredicted branches in the kernel (timing model only)")
CORE_FAMILY("CS_CMPLU_STALL_PCYC", STALLS, "1", "cycles",
            "Cycles in which nothing completed (timing model only)")
CORE_FAMILY("CS_ST_FIN", REACHED(STORE, L1), "1", "stores",
            "Stores (timing model only)")
CORE_FAMILY("CS_ST_MISS_L1", REACHED(STORE, L2), "1", "misses",
            "Stores that missed the L1 (timing model only)")
CORE_FAMILY("CS_MISS_L1_LDATA", REACHED(LOAD, L2), "1", "misses",
            "Loads that missed the L1 (timing model only)")
CORE_FAMILY("CS_L1_MISS_IFETCH", REACHED(FETCH, L2), "1", "misses",
            "Fetches that missed the L1 (timing model only)")
CORE_FAMILY("CS_FROM_L2_LDATA", SERVED(LOAD, L2), "1", "loads",
            "Loads from the L2 (timing model only)")
CORE_FAMILY("CS_FROM_L3_LDATA", SERVED(LOAD, LLC), "1", "loads",
            "Loads from the last level (timing model only)")
CORE_FAMILY("CS_FROM_MEM_LDATA", SERVED(LOAD, MEMORY), "1", "loads",
            "Loads from memory (timing model only)")
CORE_FAMILY("CS_FROM_ON_CHIP_L2_LDATA", CONTENDED, "1", "loads",
            "Loads of a line that another CPU wrote (timing model only)")
CORE_FAMILY("CS_FROM_L2_IFETCH", SERVED(FETCH, L2), "1", "fetches",
            "Fetches from the L2 (timing model only)")
CORE_FAMILY("CS_FROM_L3_IFETCH", SERVED(FETCH, LLC), "1", "fetches",
            "Fetches from the last level (timing model only)")
CORE_FAMILY("CS_FROM_MEM_IFETCH", SERVED(FETCH, MEMORY), "1", "fetches",
            "Fetches from memory (timing model only)")
CORE_FAMILY("CS_FROM_MEM_LOCAL", LLC_MISSES, "1", "misses",
            "Accesses that missed the last level (timing model only)")
CORE_FAMILY("CS_DERAT_MISS", DTLB_MISSES, "1", "misses",
            "Misses of the first data TLB (timing model only)")
CORE_FAMILY("CS_IERAT_MISS", ITLB_MISSES, "1", "misses",
            "Misses of the first instruction TLB (timing model only)")
CORE_FAMILY("CS_DTLB_RELOAD", DTLB_WALKS, "1", "misses",
            "Page walks for data (timing model only)")
CORE_FAMILY("CS_ITLB_RELOAD", ITLB_WALKS, "1", "misses",
            "Page walks for instructions (timing model only)")
CORE_EVENT("L1_ICACHE_MISS", REACHED(FETCH, L2), ALL, "1", "misses",
           "Fetches that missed the L1 (timing model only)")
CORE_EVENT("DATA_FROM_L2MISS", REACHED(LOAD, LLC), ALL, "1", "misses",
           "Loads that missed the L2 (timing model only)")
CORE_EVENT("DATA_FROM_L3MISS", REACHED(LOAD, MEMORY), ALL, "1", "misses",
           "Loads that missed the last level (timing model only)")
CORE_EVENT("DATA_FROM_MEMORY", REACHED(LOAD, MEMORY), ALL, "1", "misses",
           "Loads that missed the last level (timing model only)")
CORE_EVENT("DATA_FROM_LMEM", REACHED(LOAD, MEMORY), ALL, "1", "misses",
           "Loads that missed the last level (timing model only)")
CORE_EVENT("INST_FROM_L2MISS", REACHED(FETCH, LLC), ALL, "1", "misses",
           "Fetches that missed the L2 (timing model only)")
CORE_EVENT("INST_FROM_L3MISS", REACHED(FETCH, MEMORY), ALL, "1", "misses",
           "Fetches that missed the last level (timing model only)")
CORE_EVENT("INST_FROM_MEMORY", REACHED(FETCH, MEMORY), ALL, "1", "misses",
           "Fetches that missed the last level (timing model only)")
CORE_EVENT("INST_FROM_LMEM", REACHED(FETCH, MEMORY), ALL, "1", "misses",
           "Fetches that missed the last level (timing model only)")
CORE_EVENT("DERAT_MISS", DTLB_MISSES, ALL, "1", "misses",
           "Misses of the first data TLB (timing model only)")
CORE_EVENT("IERAT_MISS", ITLB_MISSES, ALL, "1", "misses",
           "Misses of the first instruction TLB (timing model only)")
CORE_EVENT("DTLB_MISS", DTLB_WALKS, ALL, "1", "misses",
           "Page walks for data (timing model only)")
CORE_EVENT("ITLB_MISS", ITLB_WALKS, ALL, "1", "misses",
           "Page walks for instructions (timing model only)")

NEST_EVENT("RD_BYTES", READ, ALL, "1", "bytes",
           "Bytes that the chip's threads loaded")
NEST_EVENT("WR_BYTES", WRITTEN, ALL, "1", "bytes",
           "Bytes that the chip's threads stored")
NEST_EVENT("RW_MIB", BYTES, ALL, "9.5367431640625e-7", "MiB",
           "Bytes loaded and stored, scaled to MiB")
NEST_EVENT("128B_RD_DISP_PORT01", LINES_READ, ALL, "1", "lines",
           "Lines read from memory (timing model only)")
