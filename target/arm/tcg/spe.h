/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The records of the Statistical Profiling Extension. */

#ifndef TARGET_ARM_TCG_SPE_H
#define TARGET_ARM_TCG_SPE_H

#include "accel/pmu/tag.h"
#include "qemu/bswap.h"

/* The size of the longest record. Shorter ones are padded to it. */
#define SPE_RECORD_BYTES 64

#define SPE_RETIRED         BIT(1)
#define SPE_L1D_ACCESS      BIT(2)
#define SPE_L1D_REFILL      BIT(3)
#define SPE_TLB_ACCESS      BIT(4)
#define SPE_TLB_WALK        BIT(5)
#define SPE_NOT_TAKEN       BIT(6)
#define SPE_MISPREDICTED    BIT(7)
#define SPE_LLC_ACCESS      BIT(8)
#define SPE_LLC_MISS        BIT(9)
#define SPE_L2_ACCESS       BIT(19)
#define SPE_L2_MISS         BIT(20)
#define SPE_MODIFIED        BIT(21)
#define SPE_SNOOPED         BIT(23)

#define SPE_BEYOND_L2 (SPE_L1D_ACCESS | SPE_L1D_REFILL | SPE_L2_ACCESS | \
                       SPE_L2_MISS | SPE_LLC_ACCESS)
#define SPE_ALL_EVENTS (SPE_RETIRED | SPE_BEYOND_L2 | SPE_TLB_ACCESS | \
                        SPE_TLB_WALK | SPE_NOT_TAKEN | SPE_MISPREDICTED | \
                        SPE_LLC_MISS | SPE_MODIFIED | SPE_SNOOPED)

#define SPE_V1P4_EVENTS (SPE_L2_ACCESS | SPE_L2_MISS | SPE_MODIFIED | \
                         SPE_SNOOPED)

/* What a record takes from the CPU's state, after the instruction */
typedef struct SPEContext {
    bool shows_el1_id, shows_el2_id, shows_physical, shows_time;
    uint32_t el1_id, el2_id;
    uint64_t time;
    unsigned next_el;
    uint64_t known_events;
    bool tells_calls;
} SPEContext;

uint64_t spe_events_of(const PMUTag *tag);
unsigned spe_latency_of(const PMUTag *tag);
void spe_encode(uint8_t *record, const PMUTag *tag, const SPEContext *context);

#endif
