/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Every event that In-Memory Collection counts. The device, the catalog and
 * docs/imc.md (through scripts/imc-docs) all come from this table.
 *
 * An event's place in its list is its offset in the guest's memory, which
 * users can name in perf: only append.
 *
 * Columns: name, the engine's sources, privilege levels, scale, unit, meaning.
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

NEST_EVENT("RD_BYTES", READ, ALL, "1", "bytes",
           "Bytes that the chip's threads loaded")
NEST_EVENT("WR_BYTES", WRITTEN, ALL, "1", "bytes",
           "Bytes that the chip's threads stored")
NEST_EVENT("RW_MIB", BYTES, ALL, "9.5367431640625e-7", "MiB",
           "Bytes loaded and stored, scaled to MiB")
