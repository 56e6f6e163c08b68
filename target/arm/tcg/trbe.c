/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The Trace Buffer Extension (FEAT_TRBE in the Arm ARM, Arm DDI 0487): writes
 * one CPU's trace to a range of virtual addresses, in RAM. At the range's end
 * it stops or wraps, and can interrupt.
 *
 * Hardware loses the trace between a full buffer and its interrupt handler. Our
 * trace comes in batches, which would make that gap much longer. So the trace
 * that follows a full buffer waits in a backlog of fixed size. If the trace
 * unit stays enabled, the backlog is written at the start of the next buffer.
 */

#include "qemu/osdep.h"
#include "qemu/log.h"
#include "qemu/main-loop.h"
#include "hw/irq.h"
#include "migration/vmstate.h"
#include "engine-clients.h"
#include "internals.h"
#include "cpregs.h"
#include "trace/trace-hw_coresight.h"

FIELD(TRBLIMITR, E, 0, 1)
FIELD(TRBLIMITR, FM, 1, 2)
FIELD(TRBLIMITR, TM, 3, 2)
FIELD(TRBLIMITR, NVM, 5, 1)

FIELD(TRBSR, MSS, 0, 16)
FIELD(TRBSR, S, 17, 1)
FIELD(TRBSR, EA, 18, 1)
FIELD(TRBSR, WRAP, 20, 1)
FIELD(TRBSR, TRG, 21, 1)
FIELD(TRBSR, IRQ, 22, 1)
FIELD(TRBSR, EC, 26, 6)

FIELD(TRBIDR, F, 5, 1)

FIELD(MDCR_EL2, E2TB, 24, 2)

enum { FM_FILL, FM_WRAP, FM_CIRCULAR = 3 };
enum { TM_STOP, TM_IRQ, TM_IGNORE = 3 };
enum { E2TB_EL2_OWNS, E2TB_EL1_HAS_ACCESS = 3 };
enum { BUFFER_FILLED = 1, BUFFER_TRIGGERED };

#define FAULT_ADDRESS_SIZE 0

/* The alignment of the base and the limit, and the smallest page size */
#define GRANULE 4096ULL

#define TRBE_FIELD(s, reg, field) FIELD_EX64((s)->regs[reg], reg, field)

static const struct {
    const char *name;
    uint64_t writable;
    unsigned trap_bit;  /* in HDFGRTR_EL2 and HDFGWTR_EL2 */
} registers[] = {
    [TRBLIMITR] = { "TRBLIMITR_EL1", -GRANULE | 0x3f,
                    R_HDFGRTR_EL2_TRBLIMITR_EL1_SHIFT },
    [TRBPTR] = { "TRBPTR_EL1", UINT64_MAX, R_HDFGRTR_EL2_TRBPTR_EL1_SHIFT },
    [TRBBASER] = { "TRBBASER_EL1", -GRANULE, R_HDFGRTR_EL2_TRBBASER_EL1_SHIFT },
    [TRBSR] = { "TRBSR_EL1", 0xfc76ffff, R_HDFGRTR_EL2_TRBSR_EL1_SHIFT },
    [TRBMAR] = { "TRBMAR_EL1", 0x3ff, R_HDFGRTR_EL2_TRBMAR_EL1_SHIFT },
    [TRBTRG] = { "TRBTRG_EL1", UINT32_MAX, R_HDFGRTR_EL2_TRBTRG_EL1_SHIFT },
    [TRBIDR] = { "TRBIDR_EL1", 0, R_HDFGRTR_EL2_TRBIDR_EL1_SHIFT },
};

static bool is_collecting(const TRBE *s)
{
    return TRBE_FIELD(s, TRBLIMITR, E) && !TRBE_FIELD(s, TRBSR, S);
}

static bool el2_owns(CPUARMState *env)
{
    return arm_is_el2_enabled(env) &&
           FIELD_EX64(env->cp15.mdcr_el2, MDCR_EL2, E2TB) == E2TB_EL2_OWNS;
}

bool trbe_prohibits_trace(TRBE *s)
{
    CPUARMState *env = &s->cpu->env;

    return TRBE_FIELD(s, TRBLIMITR, E) && !el2_owns(env) &&
           (arm_current_el(env) == 2 || (arm_hcr_el2_eff(env) & HCR_TGE));
}

/* Bytes from the pointer to the limit, or 0 if it is outside the buffer. */
static uint64_t space_left(const TRBE *s)
{
    uint64_t limit = s->regs[TRBLIMITR] & -GRANULE;
    uint64_t pointer = s->regs[TRBPTR];

    return pointer >= s->regs[TRBBASER] && pointer < limit ? limit - pointer
                                                           : 0;
}

static void update_irq(TRBE *s)
{
    BQL_LOCK_GUARD();
    qemu_set_irq(s->irq, TRBE_FIELD(s, TRBSR, IRQ));
}

static void raise_irq(TRBE *s)
{
    s->regs[TRBSR] |= R_TRBSR_IRQ_MASK;
    trace_coresight_trbe_interrupt(CPU(s->cpu)->cpu_index, s->regs[TRBSR],
                                   s->regs[TRBPTR]);
    update_irq(s);
}

static void stop_collecting(TRBE *s, unsigned class, unsigned code)
{
    s->regs[TRBSR] = FIELD_DP64(s->regs[TRBSR], TRBSR, EC, class);
    s->regs[TRBSR] = FIELD_DP64(s->regs[TRBSR], TRBSR, MSS, code);
    s->regs[TRBSR] |= R_TRBSR_S_MASK;
    raise_irq(s);
}

static ARMMMUIdx owner_regime(TRBE *s)
{
    CPUARMState *env = &s->cpu->env;

    if (TRBE_FIELD(s, TRBLIMITR, NVM)) {
        return arm_is_el2_enabled(env) && !el2_owns(env) ? ARMMMUIdx_Stage2
                                                         : ARMMMUIdx_Phys_NS;
    }
    return arm_buffer_regime(env, el2_owns(env));
}

/* Store at the pointer, within one granule. */
static bool store_bytes(TRBE *s, const uint8_t *data, size_t size)
{
    /*
     * The architecture doesn't define what a pointer outside the buffer does.
     * Report an abort, which stops any driver.
     */
    ARMBufferFault fault = {
        BUFFER_STAGE1_ABORT, FAULT_ADDRESS_SIZE, "is outside the buffer"
    };

    if (size && arm_buffer_store(s->cpu, owner_regime(s), s->regs[TRBPTR], data,
                                 size, &fault)) {
        s->regs[TRBPTR] += size;
        return true;
    }
    qemu_log_mask(LOG_GUEST_ERROR, "trbe: the pointer 0x%" PRIx64 " %s\n",
                  s->regs[TRBPTR], fault.why);
    s->regs[TRBSR] |= fault.is_external ? R_TRBSR_EA_MASK : 0;
    stop_collecting(s, fault.class, fault.code);
    return false;
}

static void wrap_buffer(TRBE *s)
{
    s->regs[TRBPTR] = s->regs[TRBBASER];
    s->regs[TRBSR] |= R_TRBSR_WRAP_MASK;

    if (TRBE_FIELD(s, TRBLIMITR, FM) == FM_FILL) {
        s->holding = true;
        stop_collecting(s, BUFFER_EVENT, BUFFER_FILLED);
    } else if (TRBE_FIELD(s, TRBLIMITR, FM) == FM_WRAP) {
        raise_irq(s);
    }
}

static void trigger_event(TRBE *s)
{
    if (TRBE_FIELD(s, TRBLIMITR, TM) == TM_STOP) {
        stop_collecting(s, BUFFER_EVENT, BUFFER_TRIGGERED);
    } else if (TRBE_FIELD(s, TRBLIMITR, TM) == TM_IRQ) {
        raise_irq(s);
    }
}

static void trbe_trigger(void *opaque)
{
    TRBE *s = opaque;

    if (is_collecting(s) && !TRBE_FIELD(s, TRBSR, TRG)) {
        s->regs[TRBSR] |= R_TRBSR_TRG_MASK;
        if (!s->regs[TRBTRG]) {
            trigger_event(s);
        }
    }
}

static void add_to_backlog(TRBE *s, const uint8_t *data, size_t size)
{
    size = MIN(size, TRBE_BACKLOG_SIZE - s->backlog_size);
    memcpy(s->backlog + s->backlog_size, data, size);
    s->backlog_size += size;
    s->holding = s->backlog_size < TRBE_BACKLOG_SIZE;
}

static void trbe_write(void *opaque, const uint8_t *data, size_t size)
{
    TRBE *s = opaque;

    while (size && is_collecting(s)) {
        uint64_t countdown = TRBE_FIELD(s, TRBSR, TRG) ? s->regs[TRBTRG] : 0;
        size_t n = MIN(MIN(size, space_left(s)),
                       GRANULE - s->regs[TRBPTR] % GRANULE);

        if (countdown) {
            n = MIN(n, countdown);
        }
        if (!store_bytes(s, data, n)) {
            return;
        }
        if (countdown) {
            s->regs[TRBTRG] -= n;
            if (!s->regs[TRBTRG]) {
                trigger_event(s);
            }
        }
        if (!space_left(s)) {
            wrap_buffer(s);
        }
        data += n;
        size -= n;
    }
    if (s->holding) {
        add_to_backlog(s, data, size);
    }
}

static size_t trbe_room(void *opaque)
{
    TRBE *s = opaque;

    if (s->holding) {
        return TRBE_BACKLOG_SIZE - s->backlog_size;
    }
    if (is_collecting(s) && TRBE_FIELD(s, TRBLIMITR, FM) == FM_FILL) {
        return MIN(space_left(s), SIZE_MAX) ?: SIZE_MAX;
    }
    return SIZE_MAX;
}

static const ETM4SinkOps trbe_sink_ops = {
    .write = trbe_write,
    .room = trbe_room,
    .trigger = trbe_trigger,
};

void trbe_drop_backlog(TRBE *s)
{
    s->holding = false;
    s->backlog_size = 0;
}

static void start_collecting(TRBE *s)
{
    size_t size = s->backlog_size;
    g_autofree uint8_t *backlog = g_memdup2(s->backlog, size);

    trbe_drop_backlog(s);
    trbe_write(s, backlog, size);
    etm4_restart(s->source);
}

static CPAccessResult trbe_access(CPUARMState *env, const ARMCPRegInfo *ri,
                                  bool isread)
{
    if (ri->opc2 != TRBIDR && arm_current_el(env) == 1 &&
        arm_is_el2_enabled(env) &&
        FIELD_EX64(env->cp15.mdcr_el2, MDCR_EL2, E2TB) != E2TB_EL1_HAS_ACCESS) {
        return CP_ACCESS_TRAP_EL2;
    }
    return CP_ACCESS_OK;
}

static uint64_t trbe_read_register(CPUARMState *env, const ARMCPRegInfo *ri)
{
    TRBE *s = ri->opaque;

    pmu_branch_log_drain(env_cpu(env));
    return ri->opc2 == TRBIDR ? R_TRBIDR_F_MASK : s->regs[ri->opc2];
}

static void trbe_write_register(CPUARMState *env, const ARMCPRegInfo *ri,
                                uint64_t value)
{
    TRBE *s = ri->opaque;
    bool was_collecting;

    pmu_branch_log_drain(env_cpu(env));
    was_collecting = is_collecting(s);
    s->regs[ri->opc2] = value & registers[ri->opc2].writable;
    if (is_collecting(s) && !was_collecting) {
        start_collecting(s);
    }
    update_irq(s);
    arm_trace_register_written(env);
}

void trbe_reset(TRBE *s)
{
    memset(s->regs, 0, sizeof(s->regs));
    trbe_drop_backlog(s);
    update_irq(s);
}

void trbe_realize(TRBE *s, ARMCPU *cpu, ETM4 *source)
{
    s->cpu = cpu;
    s->source = source;
    source->sink = &trbe_sink_ops;
    source->sink_opaque = s;

    for (unsigned n = 0; n < ARRAY_SIZE(registers); n++) {
        ARMCPRegInfo reg = {
            .name = registers[n].name, .state = ARM_CP_STATE_AA64,
            .opc0 = 3, .opc1 = 0, .crn = 9, .crm = 11, .opc2 = n,
            .access = n == TRBIDR ? PL1_R : PL1_RW, .accessfn = trbe_access,
            .fgt = FGT_HDFGRTR | registers[n].trap_bit,
            .type = ARM_CP_NO_RAW | ARM_CP_IO, .opaque = s,
            .readfn = trbe_read_register, .writefn = trbe_write_register,
        };

        if (reg.name) {
            define_one_arm_cp_reg(cpu, &reg);
        }
    }
}

static bool backlog_valid(void *opaque, int version_id)
{
    TRBE *s = opaque;

    return s->backlog_size <= TRBE_BACKLOG_SIZE - s->holding;
}

const VMStateDescription vmstate_trbe = {
    .name = "trbe",
    .version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64_ARRAY(regs, TRBE, TRBIDR),
        VMSTATE_BOOL(holding, TRBE),
        VMSTATE_UINT32(backlog_size, TRBE),
        VMSTATE_VALIDATE("size of the backlog", backlog_valid),
        VMSTATE_BUFFER(backlog, TRBE),
        VMSTATE_END_OF_LIST()
    }
};
