/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * PowerNV In-Memory Collection, as the machine sees it.
 */

#ifndef HW_PPC_PNV_IMC_H
#define HW_PPC_PNV_IMC_H

#include "hw/ppc/pnv.h"
#include CONFIG_DEVICES

#ifdef CONFIG_PNV_IMC

void pnv_imc_add_machine_properties(ObjectClass *oc);

/* Create the device if imc=on. The chips and the flash must exist. */
void pnv_imc_create(PnvMachineState *pnv);

#else

static inline void pnv_imc_add_machine_properties(ObjectClass *oc)
{
}

static inline void pnv_imc_create(PnvMachineState *pnv)
{
}

#endif
#endif
