/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Why a CPU enters its kernel, as each target tells the journal.
 */

#ifndef QEMU_PMU_TRAP_H
#define QEMU_PMU_TRAP_H

typedef enum PMUTrap {
    PMU_TRAP_SYSTEM_CALL,
    PMU_TRAP_PAGE_FAULT,
    PMU_TRAP_TLB_REFILL,
    PMU_TRAP_INTERRUPT,
    PMU_TRAP_OTHER,
} PMUTrap;

#endif
