/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * LoongArch performance counters under TCG
 *
 * See the LoongArch Reference Manual, volume 1, on the PMCFG and PMCNT
 * registers; Linux calls them PERFCTRL and PERFCNTR. There is no global
 * enable and no acknowledge. A counter runs at the privilege levels that its
 * control names, and the interrupt is high while any counter has both its
 * enable bit and its top bit set.
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "accel/pmu/engine.h"
#include "accel/pmu/interrupt.h"
#include "exec/helper-proto.h"
#include "migration/vmstate.h"
#include "qapi/error.h"
#include "qapi/visitor.h"
#include "qemu/log.h"
#include "qemu/units.h"
#include "internals.h"
#include "pmu.h"
#include "trace.h"

#define USUAL_PAGE_BYTES (16 * KiB)

/* CPUCFG can announce 16. Linux's driver reaches the first four. */
#define MAX_COUNTERS        16
#define DEFAULT_COUNTERS    4
#define MIN_WIDTH           16
#define MAX_WIDTH           64

#define IRQ_PMU 10

FIELD(PERFCTRL, EVENT, 0, 10)
FIELD(PERFCTRL, PLV, 16, 4)
FIELD(PERFCTRL, IE, 20, 1)
#define PERFCTRL_WRITABLE \
    (R_PERFCTRL_EVENT_MASK | R_PERFCTRL_PLV_MASK | R_PERFCTRL_IE_MASK)

typedef struct LoongArchPMU {
    LoongArchCPU *cpu;
    uint8_t num_counters;
    uint8_t width;
    uint64_t control[MAX_COUNTERS];
    PMUCounter counter[MAX_COUNTERS];
} LoongArchPMU;

typedef struct Event {
    const char *name;
    uint64_t sources;
} Event;

static const Event events[R_PERFCTRL_EVENT_MASK + 1] = {
    [0x000] = { "cycles", PMU_EVENT_CYCLES },
    [0x001] = { "instructions", PMU_EVENT_INSNS },
    [0x002] = { "branches", PMU_EVENT_BRANCHES },
    [0x003] = { "branch-misses", PMU_EVENT_BRANCH_MISSES },
    [0x004] = { "dTLB-loads", PMU_DATA_REACHED(L1) },
    [0x006] = { "L1-icache-loads", PMU_REACHED(FETCH, L1) },
    [0x007] = { "L1-icache-load-misses", PMU_REACHED(FETCH, L2) },
    [0x008] = { "L1-dcache-loads", PMU_DATA_REACHED(L1) },
    [0x009] = { "L1-dcache-load-misses", PMU_DATA_REACHED(L2) },
    [0x00c] = { "LLC-loads", PMU_ANY_REACHED(LLC) },
    [0x00d] = { "LLC-load-misses", PMU_ANY_REACHED(MEMORY) },
    [0x03b] = { "iTLB-load-misses", PMU_EVENT_ITLB_MISSES },
    [0x03c] = { "dTLB-load-misses", PMU_EVENT_DTLB_MISSES },
    [0x0a9] = { "L1-dcache-prefetch-misses", PMU_REACHED(DATA_PREFETCH, L2) },
    [0x0aa] = { "L1-dcache-prefetches", PMU_REACHED(DATA_PREFETCH, L1) },
    /* The chip's number for taken branches is not public: this is our own. */
    [0x3f0] = { NULL, PMU_EVENT_TAKEN },
};

static uint64_t read_counter(const LoongArchPMU *pmu, unsigned n)
{
    return extract64(pmu_counter_read(&pmu->counter[n]), 0, pmu->width);
}

static bool counter_interrupts(const LoongArchPMU *pmu, unsigned n)
{
    return FIELD_EX64(pmu->control[n], PERFCTRL, IE) &&
           read_counter(pmu, n) >> (pmu->width - 1);
}

static void update_irq(LoongArchPMU *pmu)
{
    bool level = false;

    for (unsigned n = 0; n < pmu->num_counters; n++) {
        level |= counter_interrupts(pmu, n);
    }
    pmu_interrupt_set(CPU(pmu->cpu), level);
}

static void drive_irq(CPUState *cs, bool level)
{
    trace_loongarch_pmu_irq(cs->cpu_index, level);
    loongarch_cpu_set_irq(LOONGARCH_CPU(cs), IRQ_PMU, level);
}

/* A counter's top bit is its overflow flag, which clears again at the wrap. */
static void overflow_bit_flipped(PMUCounter *counter, void *opaque)
{
    LoongArchPMU *pmu = opaque;

    pmu_counter_set_wrap_alarm(counter, pmu->width - 1);
    update_irq(pmu);
}

static void write_control(LoongArchPMU *pmu, unsigned n, uint64_t value)
{
    unsigned number = FIELD_EX64(value, PERFCTRL, EVENT);
    unsigned levels = FIELD_EX64(value, PERFCTRL, PLV);
    const Event *event = &events[number];

    if (levels) {
        pmu_check_event(number, event->name, event->sources);
    }
    pmu->control[n] = value & PERFCTRL_WRITABLE;
    pmu_counter_select(&pmu->counter[n], event->sources, levels);
}

static void write_counter(LoongArchPMU *pmu, unsigned n, uint64_t value)
{
    pmu_counter_write(&pmu->counter[n], value);
    pmu_counter_set_wrap_alarm(&pmu->counter[n], pmu->width - 1);
}

/* Like CSRXCHG: replace the bits in @mask, and return the old value. */
target_ulong helper_csrxchg_pmu(CPULoongArchState *env, uint32_t csr,
                                target_ulong value, target_ulong mask)
{
    LoongArchPMU *pmu = env_archcpu(env)->tcg_pmu;
    unsigned n = (csr - LOONGARCH_CSR_PERF_FIRST) / 2;
    bool is_counter = csr & 1;
    uint64_t old;

    /* A CSR that doesn't exist reads as 0 and ignores writes. */
    if (!pmu) {
        return 0;
    }
    if (n >= pmu->num_counters) {
        qemu_log_mask(LOG_GUEST_ERROR, "CSR 0x%x: there is no performance "
                      "counter %u\n", csr, n);
        return 0;
    }

    old = is_counter ? read_counter(pmu, n) : pmu->control[n];
    if (mask) {
        value = (old & ~mask) | (value & mask);
        trace_loongarch_pmu_write(env_cpu(env)->cpu_index, csr, value);
        pmu_engine_sync(env_cpu(env));
        if (is_counter) {
            write_counter(pmu, n, value);
        } else {
            write_control(pmu, n, value);
        }
        update_irq(pmu);
    }
    return old;
}

static PMUTrap trap_of(CPUState *cs)
{
    if (FIELD_EX64(cpu_env(cs)->CSR_TLBRERA, CSR_TLBRERA, ISTLBR)) {
        return PMU_TRAP_TLB_REFILL;
    }
    switch (cs->exception_index) {
    case EXCCODE_SYS:
        return PMU_TRAP_SYSTEM_CALL;
    case EXCCODE_PIL ... EXCCODE_PPI:
        return PMU_TRAP_PAGE_FAULT;
    case EXCCODE_INT:
        return PMU_TRAP_INTERRUPT;
    default:
        return PMU_TRAP_OTHER;
    }
}

void loongarch_pmu_exception(CPUState *cs)
{
    /*
     * SYSCALL and BREAK retire, but unwinding has uncounted them like faults.
     */
    if (cs->exception_index == EXCCODE_SYS ||
        cs->exception_index == EXCCODE_BRK) {
        pmu_engine_add(cs, PMU_SRC_INSN, 1);
    } else if (cs->exception_index == EXCCODE_INT) {
        pmu_engine_add(cs, PMU_SRC_INTERRUPT, 1);
    }
    pmu_engine_trap(cs, trap_of(cs));
}

void loongarch_pmu_reset(LoongArchCPU *cpu)
{
    LoongArchPMU *pmu = cpu->tcg_pmu;

    if (pmu) {
        for (unsigned n = 0; n < pmu->num_counters; n++) {
            write_control(pmu, n, 0);
            write_counter(pmu, n, 0);
        }
        update_irq(pmu);
    }
}

/* The interrupt line needs no update, since it migrates as a bit of ESTAT. */
static int pmu_post_load(void *opaque, int version_id)
{
    LoongArchPMU *pmu = opaque;

    for (unsigned n = 0; n < pmu->num_counters; n++) {
        write_control(pmu, n, pmu->control[n]);
    }
    return 0;
}

static const VMStateDescription vmstate_loongarch_pmu = {
    .name = "loongarch-pmu",
    .version_id = 1,
    .minimum_version_id = 1,
    .post_load = pmu_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT8_EQUAL(num_counters, LoongArchPMU,
                            "pmu-counters must be the same on both sides"),
        VMSTATE_UINT8_EQUAL(width, LoongArchPMU,
                            "pmu-width must be the same on both sides"),
        VMSTATE_UINT64_ARRAY(control, LoongArchPMU, MAX_COUNTERS),
        VMSTATE_PMU_COUNTER_ARRAY(counter, LoongArchPMU, MAX_COUNTERS),
        VMSTATE_END_OF_LIST()
    },
};

/* Without a PMU, a guest can still migrate to a QEMU that lacks this state. */
static bool tcg_needed(void *opaque)
{
    LoongArchCPU *cpu = opaque;

    return cpu->tcg_pmu;
}

/*
 * Whether the CPU is idle, and whether an interrupt is pending. QEMU saves
 * these by itself only for a CPU that has no state as a device.
 */
static const VMStateDescription vmstate_loongarch_run_state = {
    .name = "cpu/tcg/run-state",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_CPU(),
        VMSTATE_END_OF_LIST()
    }
};

/*
 * If LL's reservation were lost, an SC would fail, and its retry would count.
 */
const VMStateDescription vmstate_loongarch_tcg = {
    .name = "cpu/tcg",
    .version_id = 1,
    .minimum_version_id = 1,
    .needed = tcg_needed,
    .fields = (const VMStateField[]) {
        VMSTATE_TIMER(timer, LoongArchCPU),
        VMSTATE_UINT64(env.lladdr, LoongArchCPU),
        VMSTATE_UINT64(env.llval, LoongArchCPU),
        VMSTATE_END_OF_LIST()
    },
    .subsections = (const VMStateDescription * const []) {
        &vmstate_loongarch_run_state,
        NULL
    }
};

static unsigned current_plv(CPUState *cs)
{
    return FIELD_EX64(cpu_env(cs)->CSR_CRMD, CSR_CRMD, PLV);
}

static void query_counters(CPUState *cs, PmuInfo *info)
{
    const LoongArchPMU *pmu = LOONGARCH_CPU(cs)->tcg_pmu;

    for (unsigned n = 0; n < pmu->num_counters; n++) {
        g_autofree char *name = g_strdup_printf("PERFCNTR%u", n);

        pmu_info_add_counter(info, name, pmu->control[n], read_counter(pmu, n),
                             pmu_counter_running(&pmu->counter[n]));
    }
}

/* CPUCFG words 17 to 20 have one layout. */
static struct qemu_pmu_cache decode_cache(uint32_t word)
{
    uint32_t ways = FIELD_EX32(word, CPUCFG17, L1IU_WAYS) + 1;
    unsigned way_bits = FIELD_EX32(word, CPUCFG17, L1IU_SETS) +
                        FIELD_EX32(word, CPUCFG17, L1IU_SIZE);

    return (struct qemu_pmu_cache) { word ? ways << way_bits : 0, ways };
}

static void describe(CPUState *cs, struct qemu_pmu_cpu *info)
{
    const uint32_t *cpucfg = cpu_env(cs)->cpucfg;

    info->l1i = decode_cache(cpucfg[17]);
    info->l1d = decode_cache(cpucfg[18]);
    info->l2 = decode_cache(cpucfg[19]);
    info->llc = decode_cache(cpucfg[20]);
    if (cpucfg[18]) {
        info->line_bytes = 1 << FIELD_EX32(cpucfg[18], CPUCFG18, L1D_SIZE);
    }
    info->page_bytes = USUAL_PAGE_BYTES;
}

static void *find_register(CPUState *cs, PMURegister which, size_t *size)
{
    static const uint8_t numbers[] = {
        [PMU_STACK_POINTER] = 3,
        [PMU_FIRST_ARGUMENT] = 4,
        [PMU_SECOND_ARGUMENT] = 5,
        [PMU_THIRD_ARGUMENT] = 6,
        [PMU_RESULT] = 4,
        [PMU_SYSTEM_CALL] = 11,
        [PMU_REQUEST_POINTER] = 11,
        [PMU_REQUEST_ANSWER] = 7,
    };

    *size = sizeof(uint64_t);
    return &cpu_env(cs)->gpr[numbers[which]];
}

/*
 * The client request that marks a measured region, in Valgrind's style: AND
 * $zero with 3, 13, 61 and 51, and OR $t1 with itself.
 */
#define REQUEST "\x00\x0c\x40\x03\x00\x34\x40\x03\x00\xf4\x40\x03" \
                "\x00\xcc\x40\x03\xad\x35\x15\x00"

static unsigned page_bits(CPUState *cs, uint64_t address)
{
    CPULoongArchState *env = cpu_env(cs);
    bool is_mapped = sextract64(address, 0, TARGET_VIRT_ADDR_SPACE_BITS) ==
                     address;
    int index;

    if (!is_mapped || !loongarch_tlb_search(env, address, &index)) {
        return ctz32(USUAL_PAGE_BYTES);
    }
    return index < LOONGARCH_STLB
           ? FIELD_EX64(env->CSR_STLBPS, CSR_STLBPS, PS)
           : FIELD_EX64(env->tlb[index].tlb_misc, TLB_MISC, PS);
}

static const PMUTarget loongarch_pmu_target = {
    .level_names = { "plv0", "plv1", "plv2", "plv3" },
    .level = current_plv,
    .user_levels = BIT(2) | BIT(3),
    .usual_user_level = 3,
    .describe = describe,
    .page_bits = page_bits,
    .find_register = find_register,
    .request = REQUEST,
    .request_size = sizeof(REQUEST) - 1,
    .query = query_counters,
};

bool loongarch_pmu_realize(LoongArchCPU *cpu, Error **errp)
{
    CPUState *cs = CPU(cpu);
    LoongArchPMU *pmu;
    uint32_t cpucfg6 = 0;

    /* Under KVM, "pmu" means the host's and there is no "pmu-counters". */
    if (cpu->pmu != ON_OFF_AUTO_ON || !cpu->tcg_pmu_counters) {
        return true;
    }
    if (!pmu_engine_realize(cs, &loongarch_pmu_target, errp)) {
        return false;
    }

    pmu = g_new0(LoongArchPMU, 1);
    pmu->cpu = cpu;
    pmu->num_counters = cpu->tcg_pmu_counters;
    pmu->width = cpu->tcg_pmu_width;
    for (unsigned n = 0; n < MAX_COUNTERS; n++) {
        pmu_counter_init(&pmu->counter[n], cs, overflow_bit_flipped, pmu);
        pmu->counter[n].of_core_pmu = true;
    }
    pmu_interrupt_connect(cs, drive_irq);
    vmstate_register(NULL, cs->cpu_index, &vmstate_loongarch_pmu, pmu);
    cpu->tcg_pmu = pmu;

    cpucfg6 = FIELD_DP32(cpucfg6, CPUCFG6, PMP, 1);
    cpucfg6 = FIELD_DP32(cpucfg6, CPUCFG6, PMNUM, pmu->num_counters - 1);
    cpucfg6 = FIELD_DP32(cpucfg6, CPUCFG6, PMBITS, pmu->width - 1);
    cpu->env.cpucfg[6] = cpucfg6;
    return true;
}

void loongarch_pmu_unrealize(LoongArchCPU *cpu)
{
    if (cpu->tcg_pmu) {
        vmstate_unregister(NULL, &vmstate_loongarch_pmu, cpu->tcg_pmu);
        g_clear_pointer(&cpu->tcg_pmu, g_free);
    }
}

static bool check_not_realized(Object *obj, const char *name, Error **errp)
{
    if (DEVICE(obj)->realized) {
        error_setg(errp, "%s cannot change once the CPU exists", name);
        return false;
    }
    return true;
}

static bool get_pmu(Object *obj, Error **errp)
{
    return LOONGARCH_CPU(obj)->pmu == ON_OFF_AUTO_ON;
}

static void set_pmu(Object *obj, bool value, Error **errp)
{
    if (check_not_realized(obj, "pmu", errp)) {
        LOONGARCH_CPU(obj)->pmu = value ? ON_OFF_AUTO_ON : ON_OFF_AUTO_OFF;
    }
}

typedef struct RangeProperty {
    size_t offset;
    int min;
    int max;
} RangeProperty;

static void get_in_range(Object *obj, Visitor *v, const char *name,
                         void *opaque, Error **errp)
{
    const RangeProperty *property = opaque;

    visit_type_uint8(v, name, (uint8_t *)obj + property->offset, errp);
}

static void set_in_range(Object *obj, Visitor *v, const char *name,
                         void *opaque, Error **errp)
{
    const RangeProperty *property = opaque;
    int64_t value;

    if (!check_not_realized(obj, name, errp) ||
        !visit_type_int64(v, name, &value, errp)) {
        return;
    }
    if (value < property->min || value > property->max) {
        error_setg(errp, "%s must be from %d to %d", name, property->min,
                   property->max);
        return;
    }
    *((uint8_t *)obj + property->offset) = value;
}

void loongarch_pmu_add_properties(LoongArchCPU *cpu)
{
    static RangeProperty counters = {
        offsetof(LoongArchCPU, tcg_pmu_counters), 1, MAX_COUNTERS
    };
    static RangeProperty width = {
        offsetof(LoongArchCPU, tcg_pmu_width), MIN_WIDTH, MAX_WIDTH
    };
    Object *obj = OBJECT(cpu);

    object_property_add_bool(obj, "pmu", get_pmu, set_pmu);
    object_property_set_description(obj, "pmu",
        "Set on to emulate the performance monitor unit.");

    cpu->tcg_pmu_counters = DEFAULT_COUNTERS;
    object_property_add(obj, "pmu-counters", "uint8",
                        get_in_range, set_in_range, NULL, &counters);
    object_property_set_description(obj, "pmu-counters",
        "Number of emulated performance counters, from 1 to 16.");

    cpu->tcg_pmu_width = MAX_WIDTH;
    object_property_add(obj, "pmu-width", "uint8",
                        get_in_range, set_in_range, NULL, &width);
    object_property_set_description(obj, "pmu-width",
        "Bits in an emulated performance counter, from 16 to 64.");
}
