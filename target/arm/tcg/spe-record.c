/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A tagged instruction as a record of the Statistical Profiling Extension. See
 * "Statistical Profiling Extension Sample Record Specification" in the Arm ARM
 * (Arm DDI 0487). The data sources are those of Arm's Neoverse cores.
 */

#include "qemu/osdep.h"
#include "engine-clients.h"

/* Bits 5:4 of a header with a payload give the payload's size. */
#define PACKET_END          0x01
#define PACKET_SOURCE       0x43
#define PACKET_OTHER        0x48
#define PACKET_MEMORY       0x49
#define PACKET_BRANCH       0x4a
#define PACKET_EVENTS       0x62
#define PACKET_CONTEXT_EL1  0x64
#define PACKET_CONTEXT_EL2  0x65
#define PACKET_TIMESTAMP    0x71
#define PACKET_TOTAL        0x98
#define PACKET_ISSUE        0x99
#define PACKET_TRANSLATION  0x9a
#define PACKET_PC           0xb0
#define PACKET_TARGET       0xb1
#define PACKET_VIRTUAL      0xb2
#define PACKET_PHYSICAL     0xb3

#define MEMORY_STORE        0x01
#define MEMORY_ATOMIC       0x06

#define BRANCH_CONDITIONAL  0x01
#define BRANCH_INDIRECT     0x02
#define BRANCH_CALL         0x08
#define BRANCH_RETURN       0x10

#define NON_SECURE          BIT_ULL(63)
#define MAX_LATENCY         0xfff

/*
 * The least latency of an access. perf mem and perf c2c filter out faster ones
 * by default, and so would see no L1 hits.
 */
#define ACCESS_CYCLES       30

uint64_t spe_events_of(const PMUTag *tag)
{
    static const uint64_t by_supplier[] = {
        [PMU_FROM_L1] = SPE_L1D_ACCESS,
        [PMU_FROM_L2] = SPE_L1D_ACCESS | SPE_L1D_REFILL | SPE_L2_ACCESS,
        [PMU_FROM_LLC] = SPE_BEYOND_L2,
        [PMU_FROM_WRITER] = SPE_BEYOND_L2 | SPE_SNOOPED | SPE_MODIFIED,
        [PMU_FROM_MEMORY] = SPE_BEYOND_L2 | SPE_LLC_MISS,
    };
    const PMUTaggedAccess *access = pmu_tag_data(tag);
    uint64_t events = SPE_RETIRED;

    if (access && access->supplier) {
        events |= by_supplier[access->supplier] | SPE_TLB_ACCESS |
                  (access->walked ? SPE_TLB_WALK : 0);
    }
    return events |
           (tag->branch.kind == PMU_SRC_COND_SKIPPED ? SPE_NOT_TAKEN : 0) |
           (tag->branch.mispredicted ? SPE_MISPREDICTED : 0);
}

unsigned spe_latency_of(const PMUTag *tag)
{
    const PMUTaggedAccess *access = pmu_tag_data(tag);

    return MIN(access ? ACCESS_CYCLES + access->miss_cycles + access->tlb_cycles
                      : 1 + tag->branch_cycles, MAX_LATENCY);
}

static void put_packet(uint8_t **next, uint8_t header, uint64_t payload)
{
    unsigned size = 1 << extract8(header, 4, 2);

    **next = header;
    stn_le_p(*next + 1, size, payload);
    *next += 1 + size;
}

static uint64_t code_address(uint64_t address, uint64_t el)
{
    return extract64(address, 0, 56) | el << 61 | NON_SECURE;
}

static void put_access(uint8_t **next, const PMUTag *tag, bool shows_physical)
{
    static const uint8_t sources[] = {
        [PMU_FROM_UNKNOWN] = 0xff,
        [PMU_FROM_L1] = 0x0,
        [PMU_FROM_L2] = 0x8,
        [PMU_FROM_LLC] = 0xb,
        [PMU_FROM_WRITER] = 0x9,
        [PMU_FROM_MEMORY] = 0xe,
    };
    const PMUTaggedAccess *access = pmu_tag_data(tag);

    put_packet(next, PACKET_MEMORY, !tag->load.size ? MEMORY_STORE :
                                    tag->store.size ? MEMORY_ATOMIC : 0);
    put_packet(next, PACKET_VIRTUAL, access->address);
    put_packet(next, PACKET_TRANSLATION,
               MIN(1 + access->tlb_cycles, MAX_LATENCY));
    if (shows_physical && access->page_bits) {
        put_packet(next, PACKET_PHYSICAL, access->physical | NON_SECURE);
    }
    if (tag->load.size) {
        put_packet(next, PACKET_SOURCE, sources[access->supplier]);
    }
}

static void put_branch(uint8_t **next, const PMUTag *tag,
                       const SPEContext *context)
{
    static const uint8_t kinds[PMU_EXACT_SOURCES] = {
        [PMU_SRC_COND_SKIPPED] = BRANCH_CONDITIONAL,
        [PMU_SRC_COND_TAKEN] = BRANCH_CONDITIONAL,
        [PMU_SRC_JUMP_INDIRECT] = BRANCH_INDIRECT,
        [PMU_SRC_CALL] = BRANCH_CALL,
        [PMU_SRC_CALL_INDIRECT] = BRANCH_CALL | BRANCH_INDIRECT,
        [PMU_SRC_RETURN] = BRANCH_RETURN | BRANCH_INDIRECT,
        [PMU_SRC_FAR] = BRANCH_INDIRECT,
    };
    uint8_t untold = context->tells_calls ? 0 : BRANCH_CALL | BRANCH_RETURN;

    put_packet(next, PACKET_BRANCH, kinds[tag->branch.kind] & ~untold);
    if (tag->branch.kind != PMU_SRC_COND_SKIPPED) {
        put_packet(next, PACKET_TARGET, code_address(tag->branch.to,
                                                     context->next_el));
    }
}

void spe_encode(uint8_t *record, const PMUTag *tag, const SPEContext *context)
{
    uint8_t *next = memset(record, 0, SPE_RECORD_BYTES);

    put_packet(&next, PACKET_PC, code_address(tag->pc, tag->level));
    if (context->shows_el1_id) {
        put_packet(&next, PACKET_CONTEXT_EL1, context->el1_id);
    }
    if (context->shows_el2_id) {
        put_packet(&next, PACKET_CONTEXT_EL2, context->el2_id);
    }
    put_packet(&next, PACKET_ISSUE, 1);
    put_packet(&next, PACKET_TOTAL, spe_latency_of(tag));
    put_packet(&next, PACKET_EVENTS,
               spe_events_of(tag) & context->known_events);
    if (pmu_tag_data(tag)) {
        put_access(&next, tag, context->shows_physical);
    } else if (tag->branch.kind != PMU_NOT_A_BRANCH) {
        put_branch(&next, tag, context);
    } else {
        put_packet(&next, PACKET_OTHER, 0);
    }
    if (context->shows_time) {
        put_packet(&next, PACKET_TIMESTAMP, context->time);
    } else {
        *next = PACKET_END;
    }
}
