/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A CPU's trace unit, which serves for both ETMv4 and ETE. ETMv4 has
 * memory-mapped registers and sends to the trace bus. ETE has system registers
 * and sends to the TRBE.
 *
 * Registers are accessed under the BQL, from any thread. All other state
 * belongs to the CPU's own thread. That thread reads the registers without a
 * lock, because they can't be written while the unit runs.
 */

#ifndef HW_CORESIGHT_ETM4_H
#define HW_CORESIGHT_ETM4_H

#include "accel/pmu/branch-log.h"
#include "hw/coresight/etm4-packets.h"

#define ETM4_REGISTERS_SIZE 0x690
#define ETM4_RETURN_SLOTS   16

typedef struct ETM4Context {
    uint32_t context_id;
    uint32_t vmid;
    uint8_t el;
    bool prohibited;
} ETM4Context;

typedef struct ETM4CPUOps {
    ETM4Context (*context)(CPUState *cpu);
    uint64_t (*timestamp)(CPUState *cpu);
} ETM4CPUOps;

/* These are called with or without the BQL. */
typedef struct ETM4SinkOps {
    void (*write)(void *opaque, const uint8_t *data, size_t size);
    /*
     * Optional: the number of bytes, at least 1, until the sink starts a new
     * buffer. No packet will cross that point, and a sync will follow it.
     */
    size_t (*room)(void *opaque);
    /* Optional: trace event 0 has occurred. */
    void (*trigger)(void *opaque);
} ETM4SinkOps;

typedef struct ETM4 {
    CPUState *cpu;
    const ETM4CPUOps *cpu_ops;
    const ETM4SinkOps *sink;
    void *sink_opaque;
    bool is_ete;
    bool has_el2;

    uint32_t regs[ETM4_REGISTERS_SIZE / 4];
    uint8_t claim_tags;         /* ETE only: an ETMv4's are in its component */
    bool os_locked;
    bool running;

    /* The CPU's position, as far as the branch log has been consumed */
    uint64_t pc;                /* after the last waypoint */
    bool pc_known;
    ETM4Context context;
    ETM4Context next_context;   /* takes effect at the next waypoint */
    uint64_t cycles;            /* not yet applied to the counters */
    uint32_t stalls;            /* the log's stall count at the last waypoint */
    uint64_t time;              /* at the end of the last batch */
    uint64_t until_overflow;    /* waypoints to an injected overflow, or 0 */

    /* The decoder's state, and the packets that it still needs */
    bool tracing;
    uint8_t owed;
    uint32_t bytes_since_sync;
    /* traced cycles not yet sent in a cycle count */
    uint64_t uncounted;

    /* The newest calls on the decoder's return stack, as a ring */
    uint64_t returns[ETM4_RETURN_SLOTS];
    uint8_t newest_return, return_depth;

    /* Derived from the registers when the unit is enabled */
    bool plain;                 /* no resource looks at addresses or IDs */
    bool steady;                /* the counters only ask for timestamps */
    PMUBranchReader reader;
    ETM4Encoder encoder;
} ETM4;

/* For iterating over the registers: @count of them, each @size bytes. */
typedef struct ETM4RegisterInfo {
    const char *name;
    uint16_t offset;
    bool read_only;
    uint32_t writable;
    uint8_t count;
    uint8_t size;
    uint8_t first_number;
} ETM4RegisterInfo;

/* The registers that ETMv4 and ETE share. A NULL name ends the list. */
extern const ETM4RegisterInfo etm4_registers[];

void etm4_reset(ETM4 *t);

/* These return false for an offset that has no such register. */
bool etm4_read(ETM4 *t, unsigned offset, uint32_t *value);
bool etm4_write(ETM4 *t, unsigned offset, uint32_t value);

void etm4_set_os_lock(ETM4 *t, bool locked);
uint8_t etm4_trace_id(const ETM4 *t);

/* The CPU calls these three only while the unit is running. */

/* An exception is about to be taken. */
void etm4_take_exception(ETM4 *t, ETM4Exception type, uint64_t return_address);

/* An exception or a return from one has led to @pc. */
void etm4_enter(ETM4 *t, uint64_t pc);

/* A register that the context depends on has been written. */
void etm4_update_context(ETM4 *t);

/* Resynchronize, for a decoder that starts reading the trace here. */
void etm4_restart(ETM4 *t);

extern const VMStateDescription vmstate_etm4;

#endif
