/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The Statistical Profiling Extension (FEAT_SPEv1p2 in the Arm ARM, Arm DDI
 * 0487): tags an instruction after each interval, and writes the records that
 * pass its filters to a range of virtual addresses. It interrupts only when
 * that is full.
 *
 * Nothing is sampled in Secure state or in AArch32, and EL3 has no controls.
 */

#include "qemu/osdep.h"
#include "qemu/log.h"
#include "accel/pmu/interrupt.h"
#include "hw/irq.h"
#include "migration/vmstate.h"
#include "engine-clients.h"
#include "internals.h"
#include "cpregs.h"
#include "trace/trace-target_arm.h"

FIELD(PMSCR, E0SPE, 0, 1)
FIELD(PMSCR, EXSPE, 1, 1)   /* enables the register's own exception level */
FIELD(PMSCR, CX, 3, 1)
FIELD(PMSCR, PA, 4, 1)
FIELD(PMSCR, TS, 5, 1)
FIELD(PMSCR, PCT, 6, 1)

FIELD(PMSIRR, RND, 0, 1)
FIELD(PMSIRR, INTERVAL, 8, 24)

FIELD(PMSFCR, FE, 0, 1)
FIELD(PMSFCR, FT, 1, 1)
FIELD(PMSFCR, FL, 2, 1)
FIELD(PMSFCR, FNE, 3, 1)
FIELD(PMSFCR, B, 16, 1)
FIELD(PMSFCR, LD, 17, 1)
FIELD(PMSFCR, ST, 18, 1)

FIELD(PMSIDR, CRR, 25, 1)

FIELD(PMBLIMITR, E, 0, 1)
FIELD(PMBLIMITR, FM, 1, 2)

FIELD(PMBSR, MSS, 0, 16)
FIELD(PMBSR, S, 17, 1)
FIELD(PMBSR, EA, 18, 1)
FIELD(PMBSR, EC, 26, 6)

FIELD(MDCR_EL2, E2PB, 12, 2)
FIELD(MDCR_EL2, TPMS, 14, 1)

enum { E2PB_EL2_OWNS, E2PB_EL1_HAS_ACCESS = 3 };

#define FM_DISCARD      2
#define BUFFER_FILLED   1
#define VERSION_1P2     3
#define VERSION_1P4     5
#define IMPLEMENTER_ARM 0x41
#define GRANULE         4096ULL
#define LEAST_INTERVAL  256

/* The registers by encoding: 8 * (CRm - 9) + op2 */
enum {
    PMSCR, PMSNEVFR, PMSICR, PMSIRR, PMSFCR, PMSEVFR, PMSLATFR, PMSIDR,
    PMBLIMITR, PMBPTR, PMBSR = 11, PMBIDR = 15,
    PMSCR_EL2, SPE_REGISTERS
};

#define REGISTER(name, writable) \
    [name] = { #name "_EL1", writable, \
               FGT_HDFGRTR | R_HDFGRTR_EL2_##name##_EL1_SHIFT }

static const struct {
    const char *name;
    uint64_t writable;
    FGTBit trap;
    uint64_t constant;
} registers[SPE_REGISTERS] = {
    REGISTER(PMSCR, 0x7b),
    [PMSNEVFR] = { "PMSNEVFR_EL1", SPE_ALL_EVENTS,
                   FGT_HDFGRTR | R_HDFGRTR_EL2_NPMSNEVFR_EL1_SHIFT |
                   R_FGT_REV_MASK },
    REGISTER(PMSICR, UINT32_MAX),
    REGISTER(PMSIRR, R_PMSIRR_INTERVAL_MASK | R_PMSIRR_RND_MASK),
    REGISTER(PMSFCR, 0x7000f),
    REGISTER(PMSEVFR, SPE_ALL_EVENTS),
    REGISTER(PMSLATFR, 0xfff),
    /*
     * All four filters, samples of instructions with their data's source, an
     * interval of 256, records of 64 bytes and latencies of 12 bits
     */
    [PMSIDR] = { "PMSIDR_EL1", 0, FGT_HDFGRTR | R_HDFGRTR_EL2_PMSIDR_EL1_SHIFT,
                 0x2605f },
    REGISTER(PMBLIMITR, -GRANULE | 7),
    REGISTER(PMBPTR, -SPE_RECORD_BYTES),
    REGISTER(PMBSR, 0xfc0fffff),
    /* Records are aligned to their size. */
    [PMBIDR] = { "PMBIDR_EL1", 0, FGT_HDFGRTR | R_HDFGRTR_EL2_PMBIDR_EL1_SHIFT,
                 6 },
    [PMSCR_EL2] = { .writable = 0x7b },
};

typedef struct ARMSPE {
    ARMCPU *cpu;
    uint64_t regs[SPE_REGISTERS];
    /* Counts the instructions that have yet to be subtracted from PMSICR. */
    PMUCounter elapsed;
    uint64_t draws;
    PMUWire wire;
    qemu_irq irq;
} ARMSPE;

#define SPE_FIELD(s, reg, field) FIELD_EX64((s)->regs[reg], reg, field)

static uint64_t known_events(const ARMSPE *s)
{
    if (!s->cpu->spe_is_v1p4) {
        return SPE_ALL_EVENTS & ~SPE_V1P4_EVENTS;
    }
    /* Arm's cores report a peer's cache as a data source, not as events. */
    if (FIELD_EX64(s->cpu->midr, MIDR_EL1, IMPLEMENTER) == IMPLEMENTER_ARM) {
        return SPE_ALL_EVENTS & ~(SPE_MODIFIED | SPE_SNOOPED);
    }
    return SPE_ALL_EVENTS;
}

/* A driver finds out which events there are by writing to a filter. */
static uint64_t writable_bits(const ARMSPE *s, unsigned n)
{
    return n == PMSEVFR || n == PMSNEVFR ? known_events(s)
                                         : registers[n].writable;
}

static bool el2_owns(CPUARMState *env)
{
    return arm_is_el2_enabled(env) &&
           FIELD_EX64(env->cp15.mdcr_el2, MDCR_EL2, E2PB) == E2PB_EL2_OWNS;
}

static unsigned sampled_levels(const ARMSPE *s)
{
    CPUARMState *env = &s->cpu->env;
    uint64_t el2 = el2_owns(env) ? s->regs[PMSCR_EL2] : 0;
    uint64_t below = arm_hcr_el2_eff(env) & HCR_TGE ? el2 & R_PMSCR_E0SPE_MASK
                                                    : s->regs[PMSCR];

    if (!SPE_FIELD(s, PMBLIMITR, E) || SPE_FIELD(s, PMBSR, S) ||
        SPE_FIELD(s, PMBLIMITR, FM) == FM_DISCARD ||
        arm_is_secure_below_el3(env)) {
        return 0;
    }
    return FIELD_EX64(below, PMSCR, E0SPE) |
           FIELD_EX64(below, PMSCR, EXSPE) << 1 |
           FIELD_EX64(el2, PMSCR, EXSPE) << 2;
}

static bool passes_type(const ARMSPE *s, uint64_t types)
{
    return !SPE_FIELD(s, PMSFCR, FT) || (s->regs[PMSFCR] & types);
}

static uint64_t next_interval(ARMSPE *s)
{
    uint64_t interval = MAX(s->regs[PMSIRR] & R_PMSIRR_INTERVAL_MASK,
                            LEAST_INTERVAL);

    /* The architecture adds a random 0 to 255, so centre the dither there. */
    if (SPE_FIELD(s, PMSIRR, RND)) {
        interval += LEAST_INTERVAL / 2;
    }
    if (SPE_FIELD(s, PMSIRR, RND) || s->cpu->pmu_dither) {
        interval = pmu_tag_dither(CPU(s->cpu), &s->draws, interval);
    }
    return interval;
}

/* Bring PMSICR up to date. Only interval_ended() takes it to 0. */
static void sync_countdown(ARMSPE *s)
{
    uint64_t *countdown = &s->regs[PMSICR];

    if (*countdown) {
        *countdown -= MIN(pmu_counter_read(&s->elapsed), *countdown - 1);
    }
    pmu_counter_write(&s->elapsed, 0);
}

/* Count down to the next sample. PMSICR must be up to date. */
static void start_countdown(ARMSPE *s)
{
    pmu_counter_select(&s->elapsed, PMU_EVENT_INSNS, sampled_levels(s));
    if (!pmu_counter_running(&s->elapsed)) {
        return;
    }
    s->regs[PMSICR] = s->regs[PMSICR] ?: next_interval(s);
    pmu_counter_set_alarm(&s->elapsed, s->regs[PMSICR]);
    if (passes_type(s, R_PMSFCR_LD_MASK | R_PMSFCR_ST_MASK)) {
        pmu_tag_needs_model(CPU(s->cpu), PMU_ANY_REACHED(L1), "SPE's records");
    }
    if (passes_type(s, R_PMSFCR_B_MASK)) {
        pmu_tag_needs_model(CPU(s->cpu), PMU_EVENT_BRANCH_MISSES,
                            "SPE's records");
    }
}

static void update_irq(ARMSPE *s)
{
    pmu_wire_set(&s->wire, SPE_FIELD(s, PMBSR, S));
}

static void drive_irq(CPUState *cs, bool level)
{
    qemu_set_irq(ARM_CPU(cs)->spe->irq, level);
}

static void stop_profiling(ARMSPE *s, unsigned class, unsigned code)
{
    s->regs[PMBSR] = FIELD_DP64(s->regs[PMBSR], PMBSR, EC, class);
    s->regs[PMBSR] = FIELD_DP64(s->regs[PMBSR], PMBSR, MSS, code);
    s->regs[PMBSR] |= R_PMBSR_S_MASK;
    trace_arm_spe_interrupt(CPU(s->cpu)->cpu_index, s->regs[PMBSR],
                            s->regs[PMBPTR]);
    update_irq(s);
}

static bool passes_filters(const ARMSPE *s, const PMUTag *tag)
{
    uint64_t events = spe_events_of(tag);
    uint64_t types = (tag->load.size ? R_PMSFCR_LD_MASK : 0) |
                     (tag->store.size ? R_PMSFCR_ST_MASK : 0) |
                     (tag->branch.kind ? R_PMSFCR_B_MASK : 0);
    bool lacks_event = SPE_FIELD(s, PMSFCR, FE) && (s->regs[PMSEVFR] & ~events);
    bool is_excluded = SPE_FIELD(s, PMSFCR, FNE) &&
                       (s->regs[PMSNEVFR] & events);
    bool is_too_fast = SPE_FIELD(s, PMSFCR, FL) &&
                       spe_latency_of(tag) < s->regs[PMSLATFR];

    return passes_type(s, types) && !lacks_event && !is_excluded &&
           !is_too_fast;
}

static SPEContext context_of(const ARMSPE *s, const PMUTag *tag)
{
    CPUARMState *env = &s->cpu->env;
    uint64_t el1 = s->regs[PMSCR];
    /* Without EL2, nothing restricts what EL1 asks for. */
    uint64_t el2 = arm_is_el2_enabled(env)
                   ? s->regs[PMSCR_EL2] : R_PMSCR_PA_MASK | R_PMSCR_PCT_MASK;
    uint64_t owner = el2_owns(env) ? el2 : el1;
    bool is_host = tag->level == 2 || (arm_hcr_el2_eff(env) & HCR_TGE);
    SPEContext context = {
        .shows_el1_id = !is_host && FIELD_EX64(el1, PMSCR, CX),
        .shows_el2_id = FIELD_EX64(el2, PMSCR, CX),
        .shows_physical = FIELD_EX64(owner & el2, PMSCR, PA),
        .shows_time = FIELD_EX64(owner, PMSCR, TS),
        .el1_id = env->cp15.contextidr_el[1],
        .el2_id = env->cp15.contextidr_el[2],
        .known_events = known_events(s),
        .tells_calls = s->cpu->spe_is_v1p4,
        .next_el = arm_current_el(env),
    };

    if (context.shows_time) {
        context.time = arm_timestamp(env, !FIELD_EX64(owner & el2, PMSCR, PCT));
    }
    return context;
}

static bool is_full(const ARMSPE *s)
{
    return s->regs[PMBPTR] >= (s->regs[PMBLIMITR] & -GRANULE);
}

static void write_record(ARMSPE *s, const PMUTag *tag)
{
    CPUARMState *env = &s->cpu->env;
    SPEContext context = context_of(s, tag);
    uint8_t record[SPE_RECORD_BYTES];
    ARMBufferFault fault;

    if (!is_full(s)) {
        spe_encode(record, tag, &context);
        if (!arm_buffer_store(s->cpu, arm_buffer_regime(env, el2_owns(env)),
                              s->regs[PMBPTR], record, sizeof(record),
                              &fault)) {
            qemu_log_mask(LOG_GUEST_ERROR, "spe: the pointer 0x%" PRIx64
                          " %s\n", s->regs[PMBPTR], fault.why);
            s->regs[PMBSR] |= fault.is_external ? R_PMBSR_EA_MASK : 0;
            stop_profiling(s, fault.class, fault.code);
            return;
        }
        s->regs[PMBPTR] += sizeof(record);
    }
    if (is_full(s)) {
        stop_profiling(s, BUFFER_EVENT, BUFFER_FILLED);
    }
}

static void interval_ended(PMUCounter *counter, void *opaque)
{
    ARMSPE *s = opaque;
    const PMUTag *tag = pmu_tag(CPU(s->cpu));

    if (is_a64(&s->cpu->env) && passes_filters(s, tag)) {
        write_record(s, tag);
    }
    s->regs[PMSICR] = 0;
    sync_countdown(s);
    start_countdown(s);
}

/*
 * HCR_EL2, MDCR_EL2 and SCR_EL3 affect only the exception levels below their
 * own, so it is enough to check them when the level changes.
 */
static void after_el_change(ARMCPU *cpu, void *opaque)
{
    ARMSPE *s = opaque;

    if (sampled_levels(s) != s->elapsed.levels) {
        sync_countdown(s);
        start_countdown(s);
    }
}

static unsigned register_of(CPUARMState *env, const ARMCPRegInfo *ri)
{
    unsigned n = (ri->crm - 9) * 8 + ri->opc2;
    bool redirected = n == PMSCR && !ri->opc1 && arm_current_el(env) == 2 &&
                      (arm_hcr_el2_eff(env) & HCR_E2H);

    return ri->opc1 == 4 || redirected ? PMSCR_EL2 : n;
}

static CPAccessResult spe_access(CPUARMState *env, const ARMCPRegInfo *ri,
                                 bool isread)
{
    unsigned n = register_of(env, ri);
    uint64_t mdcr = env->cp15.mdcr_el2;
    bool traps = n < PMBLIMITR ? FIELD_EX64(mdcr, MDCR_EL2, TPMS) :
        n < PMBIDR && FIELD_EX64(mdcr, MDCR_EL2, E2PB) != E2PB_EL1_HAS_ACCESS;

    if (ri->opc1 == 5 && !(arm_hcr_el2_eff(env) & HCR_E2H)) {
        return CP_ACCESS_UNDEFINED;
    }
    return traps && arm_current_el(env) == 1 && arm_is_el2_enabled(env)
           ? CP_ACCESS_TRAP_EL2 : CP_ACCESS_OK;
}

static uint64_t spe_read(CPUARMState *env, const ARMCPRegInfo *ri)
{
    ARMSPE *s = ri->opaque;
    unsigned n = register_of(env, ri);

    if (n == PMSICR) {
        sync_countdown(s);
        start_countdown(s);
    }
    if (n == PMSIDR) {
        return FIELD_DP64(registers[n].constant, PMSIDR, CRR,
                          s->cpu->spe_is_v1p4);
    }
    return s->regs[n] | registers[n].constant;
}

static void spe_write(CPUARMState *env, const ARMCPRegInfo *ri, uint64_t value)
{
    ARMSPE *s = ri->opaque;
    unsigned n = register_of(env, ri);

    sync_countdown(s);
    s->regs[n] = value & writable_bits(s, n);
    start_countdown(s);
    update_irq(s);
}

static void define_register(ARMSPE *s, const char *name, unsigned opc1,
                            unsigned n)
{
    ARMCPRegInfo reg = {
        .name = name, .state = ARM_CP_STATE_AA64,
        .opc0 = 3, .opc1 = opc1, .crn = 9, .crm = 9 + n / 8, .opc2 = n % 8,
        .access = opc1 ? PL2_RW : registers[n].writable ? PL1_RW : PL1_R,
        .accessfn = spe_access, .fgt = opc1 ? 0 : registers[n].trap,
        .type = ARM_CP_NO_RAW | ARM_CP_IO, .opaque = s,
        .readfn = spe_read, .writefn = spe_write,
    };

    if (name) {
        define_one_arm_cp_reg(s->cpu, &reg);
    }
}

void arm_spe_reset(ARMCPU *cpu)
{
    ARMSPE *s = cpu->spe;

    memset(s->regs, 0, sizeof(s->regs));
    s->draws = 0;
    sync_countdown(s);
    start_countdown(s);
    update_irq(s);
}

void arm_spe_query(ARMCPU *cpu, PmuInfo *info)
{
    ARMSPE *s = cpu->spe;
    uint64_t elapsed = pmu_counter_read(&s->elapsed);

    pmu_info_add_counter(info, "PMSICR_EL1", s->regs[PMSIRR],
                         s->regs[PMSICR] - MIN(elapsed, s->regs[PMSICR]),
                         pmu_counter_running(&s->elapsed));
}

static int spe_post_load(void *opaque, int version_id)
{
    ARMSPE *s = opaque;

    for (int n = 0; n < SPE_REGISTERS; n++) {
        s->regs[n] &= n == PMSICR ? UINT64_MAX : writable_bits(s, n);
    }
    sync_countdown(s);
    start_countdown(s);
    return 0;
}

static const VMStateDescription vmstate_spe = {
    .name = "arm-spe",
    .version_id = 1,
    .minimum_version_id = 1,
    .post_load = spe_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64_ARRAY(regs, ARMSPE, SPE_REGISTERS),
        VMSTATE_PMU_COUNTER(elapsed, ARMSPE),
        VMSTATE_UINT64(draws, ARMSPE),
        VMSTATE_STRUCT(wire, ARMSPE, 0, vmstate_pmu_wire, PMUWire),
        VMSTATE_END_OF_LIST()
    }
};

void arm_spe_realize(ARMCPU *cpu)
{
    ARMSPE *s = g_new0(ARMSPE, 1);
    bool has_el2 = arm_feature(&cpu->env, ARM_FEATURE_EL2);

    cpu->spe = s;
    s->cpu = cpu;
    pmu_counter_init(&s->elapsed, CPU(cpu), interval_ended, s);
    s->elapsed.tags = true;
    pmu_wire_init(&s->wire, CPU(cpu), drive_irq);
    qdev_init_gpio_out_named(DEVICE(cpu), &s->irq, "spe-interrupt", 1);

    cpu->isar.id_aa64dfr0 = FIELD_DP64(cpu->isar.id_aa64dfr0, ID_AA64DFR0,
                                       PMSVER, cpu->spe_is_v1p4 ? VERSION_1P4
                                                                : VERSION_1P2);
    for (unsigned n = 0; n < PMSCR_EL2; n++) {
        define_register(s, registers[n].name, 0, n);
    }
    define_register(s, "PMSCR_EL2", 4, PMSCR);
    if (has_el2 && cpu_isar_feature(aa64_vh, cpu)) {
        define_register(s, "PMSCR_EL12", 5, PMSCR);
    }
    if (has_el2 || arm_feature(&cpu->env, ARM_FEATURE_EL3)) {
        arm_register_el_change_hook(cpu, after_el_change, s);
    }
    vmstate_register(NULL, CPU(cpu)->cpu_index, &vmstate_spe, s);
}
