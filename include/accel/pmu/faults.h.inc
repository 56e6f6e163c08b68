/*
 * The table of faults, which the launcher reads too
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * Each fault has a name, a maximum and a description. A maximum of 1 makes the
 * fault a switch. Migration stores the faults in this order.
 */
PMU_FAULT(SEED, "seed", UINT32_MAX, "Chooses where the faults strike"),
PMU_FAULT(SKID, "skid", UINT32_MAX, "A sample is up to this many cycles late"),
PMU_FAULT(IRQ_LATENCY, "irq-latency", UINT32_MAX,
          "Cycles from an overflow to its interrupt"),
PMU_FAULT(IRQ_LOSS, "irq-loss", 100,
          "Percentage of overflow interrupts that never arrive"),
PMU_FAULT(IRQ_SPURIOUS, "irq-spurious", UINT32_MAX,
          "Mean user-mode instructions between interrupts with no overflow"),
PMU_FAULT(FLUSH_DELAY, "flush-delay", UINT32_MAX,
          "Status reads for which a TMC's flush stays under way"),
PMU_FAULT(TRACE_OVERFLOW, "trace-overflow", UINT32_MAX,
          "Mean waypoints between overflows of a trace unit"),
PMU_FAULT(IMC_STALL, "imc-stall", 1, "In-Memory Collection posts no counts"),

#undef PMU_FAULT
