/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the Arm clients of the counting engine share. */

#ifndef TARGET_ARM_TCG_ENGINE_CLIENTS_H
#define TARGET_ARM_TCG_ENGINE_CLIENTS_H

#include "qemu/units.h"
#include "accel/pmu/tag.h"
#include "target/arm/engine.h"
#include "target/arm/trace-unit.h"

/* brbe.c */

void arm_brbe_realize(ARMCPU *cpu);
void arm_brbe_reset(ARMCPU *cpu);
void arm_brbe_take_exception(ARMCPU *cpu, ETM4Exception type);

/* Call this when the PMU's overflow flags may have changed. */
void arm_brbe_check_freeze(ARMCPU *cpu);

/* exact-pmu-events.c */

typedef struct ARMEvent {
    const char *name;
    uint64_t sources;
    const PMUTerm *terms;   /* a weighted sum, instead of @sources */
} ARMEvent;

/* An event that isn't modelled has neither sources nor terms. */
const ARMEvent *arm_find_event(unsigned number);

/* exact-pmu.c */

bool arm_exact_pmu_realize(ARMCPU *cpu, Error **errp);
void arm_exact_pmu_reset(ARMCPU *cpu);
void arm_exact_pmu_query(ARMCPU *cpu, PmuInfo *info);

/* engine.c */

/* The generic timer's physical or virtual count, for a record of any kind */
uint64_t arm_timestamp(CPUARMState *env, bool is_virtual);

/* buffer.c */

/* Event classes, for the EC field of TRBSR and PMBSR */
enum { BUFFER_EVENT, BUFFER_STAGE1_ABORT = 0x24, BUFFER_STAGE2_ABORT };

typedef struct ARMBufferFault {
    unsigned class, code;
    const char *why;
    bool is_external;
} ARMBufferFault;

ARMMMUIdx arm_buffer_regime(CPUARMState *env, bool el2_owns);

/* Store within one page. On a fault, this fills in @fault and returns false. */
bool arm_buffer_store(ARMCPU *cpu, ARMMMUIdx regime, uint64_t address,
                      const void *data, size_t size, ARMBufferFault *fault);

/* spe-record.c */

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

/* spe.c */

void arm_spe_realize(ARMCPU *cpu);
void arm_spe_reset(ARMCPU *cpu);
void arm_spe_query(ARMCPU *cpu, PmuInfo *info);

/* trbe.c */

#define TRBE_BACKLOG_SIZE (32 * KiB)

/* The TRBE's registers, in the order of their encodings */
enum { TRBLIMITR, TRBPTR, TRBBASER, TRBSR, TRBMAR, TRBTRG = 6, TRBIDR };

typedef struct TRBE {
    ARMCPU *cpu;
    ETM4 *source;
    qemu_irq irq;
    uint64_t regs[TRBIDR];

    bool holding;   /* the buffer has filled, and trace goes to the backlog */
    uint32_t backlog_size;
    uint8_t backlog[TRBE_BACKLOG_SIZE];
} TRBE;

void trbe_realize(TRBE *s, ARMCPU *cpu, ETM4 *source);
void trbe_reset(TRBE *s);
void trbe_drop_backlog(TRBE *s);

/* Whether the buffer is enabled and owned by EL1 while the host is running */
bool trbe_prohibits_trace(TRBE *s);

extern const VMStateDescription vmstate_trbe;

/* ete.c */

void ete_define_registers(ARMCPU *cpu);

/* trace-unit.c */

typedef struct ARMTraceUnit {
    ETM4 etm4;
    uint64_t trfcr_el1;
    uint64_t trfcr_el2;
    TRBE trbe;      /* with ETE only */
} ARMTraceUnit;

bool arm_trace_realize(ARMCPU *cpu, Error **errp);
void arm_trace_reset(ARMCPU *cpu);
void arm_trace_take_exception(ARMCPU *cpu, ETM4Exception type);

#endif
