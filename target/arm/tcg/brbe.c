/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The Branch Record Buffer Extension (FEAT_BRBE in the Arm ARM, Arm DDI 0487):
 * the last 32 taken branches, which an overflow of the PMU can freeze. The
 * branch log feeds it, and is drained whenever the exception level changes.
 *
 * Nothing is recorded in Secure state or in AArch32, and no access is trapped.
 */

#include "qemu/osdep.h"
#include "migration/vmstate.h"
#include "engine-clients.h"
#include "internals.h"
#include "cpregs.h"

FIELD(BRBCR, E0BRE, 0, 1)
FIELD(BRBCR, EXBRE, 1, 1)   /* enables the register's own exception level */
FIELD(BRBCR, CC, 3, 1)
FIELD(BRBCR, MPRED, 4, 1)
FIELD(BRBCR, TS, 5, 2)
FIELD(BRBCR, FZP, 8, 1)
FIELD(BRBCR, ERTN, 22, 1)
FIELD(BRBCR, EXCEPTION, 23, 1)

FIELD(BRBFCR, PAUSED, 7, 1)
FIELD(BRBFCR, INVERT, 16, 1)
FIELD(BRBFCR, BANK, 28, 2)

FIELD(BRBINF, HAS_TARGET, 0, 1)
FIELD(BRBINF, HAS_SOURCE, 1, 1)
FIELD(BRBINF, MPRED, 5, 1)
FIELD(BRBINF, EL, 6, 2)
FIELD(BRBINF, TYPE, 8, 6)
FIELD(BRBINF, CC, 32, 14)
FIELD(BRBINF, CCU, 46, 1)

#define DEPTH           32
#define IDR0_20_BIT_CC  0x5000
#define CYCLE_BITS      20
#define MANTISSA_BITS   8
#define TS_VIRTUAL      1
#define TYPE_ERET       0x07
#define TYPE_EXCEPTION  0x20    /* + its number in a trace */
#define INSN_SIZE       4

#define BRBCR_WRITABLE  0x00c0017b
#define BRBFCR_WRITABLE 0x307f0080
#define BRBINF_WRITABLE 0x7fff00003fe3

/*
 * The first three are the words of a record, in the order of their encodings.
 */
enum { INFO, SOURCE, TARGET, BRBCR_EL1, BRBFCR, BRBTS, BRBCR_EL2, REGISTERS };
#define RECORD_WORDS (TARGET + 1)

static const struct {
    uint8_t type, filter_bit;
} kinds[PMU_SRC_FAR] = {
    [PMU_SRC_JUMP] = { 0, 17 },
    [PMU_SRC_JUMP_INDIRECT] = { 1, 18 },
    [PMU_SRC_RETURN] = { 5, 19 },
    [PMU_SRC_CALL_INDIRECT] = { 3, 20 },
    [PMU_SRC_CALL] = { 2, 21 },
    [PMU_SRC_COND_TAKEN] = { 8, 22 },
};

typedef struct ARMBRBE {
    ARMCPU *cpu;
    PMUBranchReader reader;
    /* INFO, SOURCE and TARGET hold the record that BRB INJ injects. */
    uint64_t regs[REGISTERS];
    uint64_t ring[DEPTH][RECORD_WORDS];
    uint8_t newest;

    /* Derived from the registers and the CPU's state */
    unsigned el;
    bool is_recording;
    bool counts_cycles;
    unsigned selected_kinds;

    /*
     * The cycles from the newest record to @pc, and the log's stall count there
     */
    bool knows_cycles;
    uint64_t cycles;
    uint64_t pc;
    uint32_t stalls;

    /* The exception entry or return that is in progress */
    unsigned crossing_type;
    uint64_t crossing_source;
} ARMBRBE;

static void push_record(ARMBRBE *s, uint64_t info, uint64_t source,
                        uint64_t target)
{
    uint64_t *record = s->ring[++s->newest % DEPTH];

    record[INFO] = info;
    record[SOURCE] = info & R_BRBINF_HAS_SOURCE_MASK ? source : 0;
    record[TARGET] = info & R_BRBINF_HAS_TARGET_MASK ? target : 0;
}

/*
 * Encode the cycles since the newest record for BRBINF, and restart the count.
 */
static uint64_t take_cycles(ARMBRBE *s)
{
    bool is_known = s->knows_cycles && s->counts_cycles;
    uint64_t cycles = s->cycles;
    unsigned exponent = 64 - clz64(cycles >> MANTISSA_BITS);

    s->knows_cycles = true;
    s->cycles = 0;
    if (!is_known) {
        return R_BRBINF_CCU_MASK;
    }
    if (cycles >> CYCLE_BITS) {
        return R_BRBINF_CC_MASK;
    }
    cycles = extract64(cycles, exponent ? exponent - 1 : 0, MANTISSA_BITS);
    return FIELD_DP64(0, BRBINF, CC, exponent << MANTISSA_BITS | cycles);
}

/* Add the cycles of the instructions from s->pc up to, but excluding, @end. */
static void count_cycles(ARMBRBE *s, uint64_t end, uint32_t stalls)
{
    s->cycles += (end - s->pc) / INSN_SIZE +
                 (s->reader.wants_stalls ? stalls - s->stalls : 0);
    s->stalls = stalls;
}

static uint32_t stalls_now(ARMBRBE *s)
{
    return s->reader.wants_stalls ? pmu_branch_log_stalls(CPU(s->cpu)) : 0;
}

static void record_branches(const PMUBranch *branches, size_t n, void *opaque)
{
    ARMBRBE *s = opaque;
    uint64_t both_ends = R_BRBINF_HAS_SOURCE_MASK | R_BRBINF_HAS_TARGET_MASK |
                         s->el << R_BRBINF_EL_SHIFT;
    const PMUBranch *branch = branches + n;

    /*
     * Only the newest DEPTH records survive. Start one earlier, since the
     * oldest one's cycle count is measured from its predecessor.
     */
    for (int kept = 0; branch > branches && kept <= DEPTH;) {
        kept += extract32(s->selected_kinds, (--branch)->kind, 1);
    }
    for (; branch < branches + n; branch++) {
        count_cycles(s, branch->from + INSN_SIZE, branch->stalls);
        s->pc = branch->to;
        if (s->selected_kinds & BIT(branch->kind)) {
            bool missed = branch->mispredicted && s->reader.wants_verdicts;

            push_record(s, both_ends | missed << R_BRBINF_MPRED_SHIFT |
                           kinds[branch->kind].type << R_BRBINF_TYPE_SHIFT |
                           take_cycles(s), branch->from, branch->to);
        }
    }
    s->crossing_source = branches[n - 1].from;
}

static bool is_armed(const ARMBRBE *s)
{
    return !(s->regs[BRBFCR] & R_BRBFCR_PAUSED_MASK) &&
           ((s->regs[BRBCR_EL1] | s->regs[BRBCR_EL2]) &
            (R_BRBCR_E0BRE_MASK | R_BRBCR_EXBRE_MASK));
}

static uint64_t control_of(const ARMBRBE *s, unsigned el)
{
    bool is_host = el ? el == 2 : arm_hcr_el2_eff(&s->cpu->env) & HCR_TGE;

    return el == 3 ? 0 : s->regs[is_host ? BRBCR_EL2 : BRBCR_EL1];
}

/* Start or stop recording to suit the CPU's state. The log must be drained. */
static void update_recording(ARMBRBE *s)
{
    CPUARMState *env = &s->cpu->env;

    s->el = arm_current_el(env);
    s->is_recording = is_armed(s) && is_a64(env) && !arm_is_secure(env) &&
        (control_of(s, s->el) & (s->el ? R_BRBCR_EXBRE_MASK
                                       : R_BRBCR_E0BRE_MASK));
    pmu_branch_log_follow(CPU(s->cpu), &s->reader, s->is_recording);
}

static void apply_registers(ARMBRBE *s)
{
    uint64_t filter = s->regs[BRBFCR];
    uint64_t both = s->regs[BRBCR_EL1] &
        (arm_is_el2_enabled(&s->cpu->env) ? s->regs[BRBCR_EL2] : UINT64_MAX);

    s->selected_kinds = 0;
    for (unsigned kind = PMU_SRC_COND_TAKEN; kind < PMU_SRC_FAR; kind++) {
        s->selected_kinds |= (extract64(filter, kinds[kind].filter_bit, 1) ^
                              FIELD_EX64(filter, BRBFCR, INVERT)) << kind;
    }
    s->counts_cycles = both & R_BRBCR_CC_MASK;
    s->reader.wants_verdicts = both & R_BRBCR_MPRED_MASK;
    s->reader.wants_stalls = s->counts_cycles &&
                             pmu_available(PMU_EVENT_STALLS);
    update_recording(s);
}

void arm_brbe_check_freeze(ARMCPU *cpu)
{
    CPUARMState *env = &cpu->env;
    ARMBRBE *s = cpu->brbe;
    uint64_t control = s->regs[BRBCR_EL2] ?: s->regs[BRBCR_EL1];
    bool is_virtual = FIELD_EX64(control, BRBCR, TS) == TS_VIRTUAL;

    if (is_armed(s) && (control & R_BRBCR_FZP_MASK) &&
        (env->cp15.c9_pmovsr & ~BIT(ARM_CYCLE_COUNTER))) {
        pmu_branch_log_drain(CPU(cpu));
        s->regs[BRBFCR] |= R_BRBFCR_PAUSED_MASK;
        s->regs[BRBTS] = arm_timestamp(env, is_virtual);
        update_recording(s);
    }
}

void arm_brbe_take_exception(ARMCPU *cpu, ETM4Exception type)
{
    ARMBRBE *s = cpu->brbe;

    if (s->is_recording) {
        pmu_branch_log_drain(CPU(cpu));
        count_cycles(s, cpu->env.pc, stalls_now(s));
    }
    s->crossing_type = TYPE_EXCEPTION + type;
    s->crossing_source = cpu->env.pc;
}

/*
 * Record an exception entry or return. The record omits its source or its
 * target if recording is off at that exception level.
 */
static void record_crossing(ARMBRBE *s)
{
    bool has_source = s->is_recording, is_wanted;
    unsigned old_el = s->el;

    pmu_branch_log_drain(CPU(s->cpu));
    update_recording(s);
    is_wanted = s->crossing_type == TYPE_ERET
                ? control_of(s, old_el) & R_BRBCR_ERTN_MASK
                : control_of(s, s->el) & R_BRBCR_EXCEPTION_MASK;
    s->pc = s->cpu->env.pc;
    s->stalls = stalls_now(s);
    s->knows_cycles &= has_source;
    if (is_wanted && (has_source || s->is_recording)) {
        push_record(s, has_source << R_BRBINF_HAS_SOURCE_SHIFT |
                       (s->is_recording ? R_BRBINF_HAS_TARGET_MASK |
                                          s->el << R_BRBINF_EL_SHIFT : 0) |
                       s->crossing_type << R_BRBINF_TYPE_SHIFT | take_cycles(s),
                    s->crossing_source, s->pc);
    }
}

static void after_el_change(ARMCPU *cpu, void *opaque)
{
    ARMBRBE *s = opaque;

    if (is_armed(s)) {
        record_crossing(s);
    }
    s->crossing_type = TYPE_ERET;
}

static unsigned register_of(CPUARMState *env, const ARMCPRegInfo *ri)
{
    unsigned n = (ri->crm ? INFO : BRBCR_EL1) + ri->opc2;
    bool redirected = n == BRBCR_EL1 && ri->opc1 == 1 &&
        arm_current_el(env) == 2 && (arm_hcr_el2_eff(env) & HCR_E2H);

    return ri->opc1 == 4 || redirected ? BRBCR_EL2 : n;
}

static CPAccessResult el12_access(CPUARMState *env, const ARMCPRegInfo *ri,
                                  bool isread)
{
    return arm_hcr_el2_eff(env) & HCR_E2H ? CP_ACCESS_OK : CP_ACCESS_UNDEFINED;
}

static uint64_t brbe_read(CPUARMState *env, const ARMCPRegInfo *ri)
{
    return env_archcpu(env)->brbe->regs[register_of(env, ri)];
}

static void brbe_write(CPUARMState *env, const ARMCPRegInfo *ri, uint64_t value)
{
    static const uint64_t writable[REGISTERS] = {
        [INFO] = BRBINF_WRITABLE, [SOURCE] = -1, [TARGET] = -1, [BRBTS] = -1,
        [BRBCR_EL1] = BRBCR_WRITABLE, [BRBCR_EL2] = BRBCR_WRITABLE,
        [BRBFCR] = BRBFCR_WRITABLE,
    };
    ARMBRBE *s = env_archcpu(env)->brbe;
    unsigned n = register_of(env, ri);

    pmu_branch_log_drain(env_cpu(env));
    s->regs[n] = value & writable[n];
    s->knows_cycles = false;
    apply_registers(s);
    arm_brbe_check_freeze(s->cpu);
}

static uint64_t record_read(CPUARMState *env, const ARMCPRegInfo *ri)
{
    ARMBRBE *s = env_archcpu(env)->brbe;
    unsigned age = ri->crm + 16 * (ri->opc2 / 4);

    if (s->is_recording) {
        pmu_branch_log_drain(env_cpu(env));
    }
    return FIELD_EX64(s->regs[BRBFCR], BRBFCR, BANK)
           ? 0 : s->ring[(s->newest - age) % DEPTH][ri->opc2 % 4];
}

static void brb_iall(CPUARMState *env, const ARMCPRegInfo *ri, uint64_t value)
{
    ARMBRBE *s = env_archcpu(env)->brbe;

    pmu_branch_log_drain(env_cpu(env));
    memset(s->ring, 0, sizeof(s->ring));
    s->knows_cycles = false;
}

static void brb_inj(CPUARMState *env, const ARMCPRegInfo *ri, uint64_t value)
{
    ARMBRBE *s = env_archcpu(env)->brbe;

    pmu_branch_log_drain(env_cpu(env));
    push_record(s, s->regs[INFO], s->regs[SOURCE], s->regs[TARGET]);
}

#define REGISTER(NAME, OPC1, CRM, OPC2, ACCESS, ...) { \
    .name = NAME, .state = ARM_CP_STATE_AA64, .opc0 = 2, .opc1 = OPC1, \
    .crn = 9, .crm = CRM, .opc2 = OPC2, .access = ACCESS, \
    .type = ARM_CP_NO_RAW | ARM_CP_IO, \
    .readfn = brbe_read, .writefn = brbe_write, __VA_ARGS__ }

#define OPERATION(NAME, OPC2, FN) { \
    .name = NAME, .state = ARM_CP_STATE_AA64, .opc0 = 1, .opc1 = 1, .crn = 7, \
    .crm = 2, .opc2 = OPC2, .access = PL1_W, .type = ARM_CP_NO_RAW, \
    .writefn = FN }

static const ARMCPRegInfo registers[] = {
    REGISTER("BRBCR_EL1", 1, 0, 0, PL1_RW),
    REGISTER("BRBFCR_EL1", 1, 0, 1, PL1_RW),
    REGISTER("BRBTS_EL1", 1, 0, 2, PL1_RW),
    REGISTER("BRBINFINJ_EL1", 1, 1, 0, PL1_RW),
    REGISTER("BRBSRCINJ_EL1", 1, 1, 1, PL1_RW),
    REGISTER("BRBTGTINJ_EL1", 1, 1, 2, PL1_RW),
    REGISTER("BRBCR_EL2", 4, 0, 0, PL2_RW),
    REGISTER("BRBCR_EL12", 5, 0, 0, PL2_RW, .accessfn = el12_access),
    OPERATION("BRB_IALL", 4, brb_iall),
    OPERATION("BRB_INJ", 5, brb_inj),
    { .name = "BRBIDR0_EL1", .state = ARM_CP_STATE_AA64, .opc0 = 2, .opc1 = 1,
      .crn = 9, .crm = 2, .opc2 = 0, .access = PL1_R, .type = ARM_CP_CONST,
      .resetvalue = IDR0_20_BIT_CC | DEPTH },
};

static void define_records(ARMCPU *cpu, const char *word_name, unsigned word)
{
    for (unsigned age = 0; age < DEPTH; age++) {
        g_autofree char *name = g_strdup_printf("BRB%s%u_EL1", word_name, age);
        ARMCPRegInfo reg = {
            .name = name, .state = ARM_CP_STATE_AA64, .opc0 = 2, .opc1 = 1,
            .crn = 8, .crm = age % 16, .opc2 = 4 * (age / 16) + word,
            .access = PL1_R, .type = ARM_CP_NO_RAW, .readfn = record_read,
        };

        define_one_arm_cp_reg(cpu, &reg);
    }
}

void arm_brbe_reset(ARMCPU *cpu)
{
    ARMBRBE *s = cpu->brbe;

    pmu_branch_log_follow(CPU(cpu), &s->reader, false);
    *s = (ARMBRBE) { cpu, { record_branches, s }, .crossing_type = TYPE_ERET };
}

static int brbe_post_load(void *opaque, int version_id)
{
    ARMBRBE *s = opaque;

    apply_registers(s);
    s->stalls = stalls_now(s);
    return 0;
}

static const VMStateDescription vmstate_brbe = {
    .name = "arm-brbe",
    .version_id = 1,
    .minimum_version_id = 1,
    .post_load = brbe_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64_ARRAY(regs, ARMBRBE, REGISTERS),
        VMSTATE_UINT64_2DARRAY(ring, ARMBRBE, DEPTH, RECORD_WORDS),
        VMSTATE_UINT8(newest, ARMBRBE),
        VMSTATE_BOOL(knows_cycles, ARMBRBE),
        VMSTATE_UINT64(cycles, ARMBRBE),
        VMSTATE_UINT64(pc, ARMBRBE),
        VMSTATE_END_OF_LIST()
    }
};

void arm_brbe_realize(ARMCPU *cpu)
{
    cpu->brbe = g_new0(ARMBRBE, 1);
    cpu->isar.id_aa64dfr0 = FIELD_DP64(cpu->isar.id_aa64dfr0, ID_AA64DFR0,
                                       BRBE, 1);
    define_arm_cp_regs(cpu, registers);
    define_records(cpu, "INF", INFO);
    define_records(cpu, "SRC", SOURCE);
    define_records(cpu, "TGT", TARGET);
    arm_register_el_change_hook(cpu, after_el_change, cpu->brbe);
    vmstate_register(NULL, CPU(cpu)->cpu_index, &vmstate_brbe, cpu->brbe);
}
