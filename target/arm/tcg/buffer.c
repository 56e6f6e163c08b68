/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Stores to the buffers of TRBE and SPE. They use the translation regime of the
 * exception level that owns the buffer, whichever level runs, and reach only
 * RAM.
 */

#include "qemu/osdep.h"
#include "engine-clients.h"
#include "internals.h"

#define FAULT_EXTERNAL 0x10

ARMMMUIdx arm_buffer_regime(CPUARMState *env, bool el2_owns)
{
    if (!el2_owns) {
        return ARMMMUIdx_E10_1;
    }
    return arm_hcr_el2_eff(env) & HCR_E2H ? ARMMMUIdx_E20_2 : ARMMMUIdx_E2;
}

bool arm_buffer_store(ARMCPU *cpu, ARMMMUIdx regime, uint64_t address,
                      const void *data, size_t size, ARMBufferFault *fault)
{
    GetPhysAddrResult page = {};
    ARMMMUFaultInfo info = {};

    RCU_READ_LOCK_GUARD();
    if (get_phys_addr(&cpu->env, address, MMU_DATA_STORE, 0, regime, &page,
                      &info)) {
        *fault = (ARMBufferFault) {
            info.stage2 ? BUFFER_STAGE2_ABORT : BUFFER_STAGE1_ABORT,
            extract32(arm_fi_to_lfsc(&info), 0, 6), "is not writable"
        };
        return false;
    }
    page.f.attrs.memory = true;
    if (address_space_write(arm_addressspace(CPU(cpu), page.f.attrs),
                            page.f.phys_addr, page.f.attrs, data, size)) {
        *fault = (ARMBufferFault) {
            BUFFER_STAGE1_ABORT, FAULT_EXTERNAL, "is not in RAM", true
        };
        return false;
    }
    return true;
}
