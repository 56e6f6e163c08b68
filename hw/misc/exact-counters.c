/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A PCI device that exposes every event of the counting engine at once, in the
 * same way on every architecture. It has a counter for each event, and no
 * interrupt. No such hardware exists: docs/exact-counters.md is its manual.
 *
 * It is banked: each CPU reaches its own counts at the same addresses.
 */

#include "qemu/osdep.h"
#include "accel/pmu/engine.h"
#include "hw/boards.h"
#include "hw/pci/pci_device.h"
#include "migration/vmstate.h"
#include "qemu/log.h"
#include "qemu/units.h"
#include "trace.h"

#define TYPE_EXACT_COUNTERS "exact-counters"
OBJECT_DECLARE_SIMPLE_TYPE(ExactCounters, EXACT_COUNTERS)

#define PCI_DEVICE_ID_EXACT_COUNTERS 0x9e7f

#define MAX_EVENTS  64
#define NAME_BYTES  32

REG64(PRESENT, 0x000)
REG64(RUN, 0x008)
/* Each event has four words: user mode, other modes, their sum, reserved. */
REG64(COUNTS, 0x800)
#define COUNTS_BYTES 32
REG64(NAMES, 0x1000)

enum { MODE_USER, MODE_KERNEL, MODES };

/*
 * Guests select an event by its index here, so only append. Avoid the names of
 * perf's generic events, or "-e cycles" would open this device's event as well.
 */
static const struct {
    char name[NAME_BYTES];
    uint64_t sources;
} events[] = {
    { "core_cycles", PMU_EVENT_CYCLES },
    { "retired_insns", PMU_EVENT_INSNS },
    { "retired_branches", PMU_EVENT_BRANCHES },
    { "taken_branches", PMU_EVENT_TAKEN },
    { "conditional_branches",
      BIT(PMU_SRC_COND_SKIPPED) | BIT(PMU_SRC_COND_TAKEN) },
    { "indirect_branches",
      BIT(PMU_SRC_JUMP_INDIRECT) | BIT(PMU_SRC_CALL_INDIRECT) },
    { "calls", BIT(PMU_SRC_CALL) | BIT(PMU_SRC_CALL_INDIRECT) },
    { "returns", BIT(PMU_SRC_RETURN) },
    { "far_branches", BIT(PMU_SRC_FAR) },
    { "interrupts", BIT(PMU_SRC_INTERRUPT) },
    { "bytes_read", BIT(PMU_SRC_BYTES_READ) },
    { "bytes_written", BIT(PMU_SRC_BYTES_WRITTEN) },

    { "fetches", PMU_REACHED(FETCH, L1) },
    { "loads", PMU_REACHED(LOAD, L1) },
    { "stores", PMU_REACHED(STORE, L1) },
    { "l1i_misses", PMU_REACHED(FETCH, L2) },
    { "l1d_misses", PMU_DATA_REACHED(L2) },
    { "l1d_load_misses", PMU_REACHED(LOAD, L2) },
    { "l1d_store_misses", PMU_REACHED(STORE, L2) },
    { "l2_misses", PMU_ANY_REACHED(LLC) },
    { "llc_misses", PMU_ANY_REACHED(MEMORY) },
    { "code_prefetches", PMU_REACHED(CODE_PREFETCH, L1) },
    { "data_prefetches", PMU_REACHED(DATA_PREFETCH, L1) },
    { "itlb_misses", PMU_EVENT_ITLB_MISSES },
    { "itlb_walks", PMU_MODELLED(ITLB_WALK) },
    { "dtlb_misses", PMU_EVENT_DTLB_MISSES },
    { "dtlb_walks", PMU_MODELLED(DTLB_WALK) },
    { "branch_misses", PMU_EVENT_BRANCH_MISSES },
    { "direction_misses", PMU_MODELLED(DIRECTION_MISS) },
    { "target_misses", PMU_MODELLED(TARGET_MISS) },
    { "return_misses", PMU_MODELLED(RETURN_MISS) },
    { "frontend_stalls", PMU_MODELLED(FRONTEND_STALL) },
    { "backend_stalls", PMU_MODELLED(BACKEND_STALL) },
    { "contended_loads", PMU_MODELLED(CONTENDED_LOAD) },
    { "contended_stores", PMU_MODELLED(CONTENDED_STORE) },
    { "tlb_flushes", BIT(PMU_SRC_TLB_FLUSH) },
};

QEMU_BUILD_BUG_ON(ARRAY_SIZE(events) > MAX_EVENTS);

typedef struct Bank {
    uint64_t running;
    /* A stopped event's count, or a running one's minus the engine's total */
    uint64_t offset[MAX_EVENTS][MODES];
} Bank;

struct ExactCounters {
    PCIDevice parent_obj;

    MemoryRegion registers;
    uint32_t num_banks;
    Bank *banks;
};

static uint64_t present_events(void)
{
    uint64_t present = 0;

    for (int n = 0; n < ARRAY_SIZE(events); n++) {
        present |= pmu_available(events[n].sources) ? BIT_ULL(n) : 0;
    }
    return present;
}

static uint64_t engine_total(CPUState *cpu, unsigned n, int mode)
{
    unsigned user = pmu_engine_user_levels(cpu);

    return pmu_engine_total(cpu, events[n].sources,
                            mode == MODE_USER ? user : PMU_ALL_LEVELS & ~user);
}

static uint64_t count(const Bank *bank, CPUState *cpu, unsigned n, int mode)
{
    return bank->offset[n][mode] +
           (bank->running & BIT_ULL(n) ? engine_total(cpu, n, mode) : 0);
}

static void hold_sources(const Bank *bank, CPUState *cpu)
{
    uint64_t sources = 0;

    for (int n = 0; n < ARRAY_SIZE(events); n++) {
        sources |= bank->running & BIT_ULL(n) ? events[n].sources : 0;
    }
    pmu_engine_hold(cpu, sources);
}

static void set_running(Bank *bank, CPUState *cpu, uint64_t running)
{
    uint64_t changed = running ^ bank->running;

    for (; changed; changed &= changed - 1) {
        unsigned n = ctz64(changed);

        for (int mode = 0; mode < MODES; mode++) {
            uint64_t now = engine_total(cpu, n, mode);

            bank->offset[n][mode] += running & BIT_ULL(n) ? -now : now;
        }
    }
    bank->running = running;
    hold_sources(bank, cpu);
}

/* The current CPU's bank, or NULL if no CPU with an engine makes the access */
static Bank *own_bank(ExactCounters *s)
{
    if (!current_cpu || !current_cpu->pmu.engine ||
        current_cpu->cpu_index >= s->num_banks) {
        return NULL;
    }
    return &s->banks[current_cpu->cpu_index];
}

static uint64_t read_register(const Bank *bank, hwaddr addr)
{
    hwaddr counts = addr - A_COUNTS, names = addr - A_NAMES;

    if (addr == A_PRESENT) {
        return bank ? present_events() : 0;
    }
    if (addr == A_RUN && bank) {
        return bank->running;
    }
    if (names < ARRAY_SIZE(events) * NAME_BYTES) {
        return ldq_le_p(&events[names / NAME_BYTES].name[names % NAME_BYTES]);
    }
    if (counts < ARRAY_SIZE(events) * COUNTS_BYTES && bank) {
        unsigned n = counts / COUNTS_BYTES;
        unsigned column = counts % COUNTS_BYTES / sizeof(uint64_t);

        if (column < MODES) {
            return count(bank, current_cpu, n, column);
        }
        if (column == MODES) {
            return count(bank, current_cpu, n, MODE_USER) +
                   count(bank, current_cpu, n, MODE_KERNEL);
        }
    }
    qemu_log_mask(LOG_GUEST_ERROR, "%s: nothing to read at 0x%" HWADDR_PRIx
                  "\n", TYPE_EXACT_COUNTERS, addr);
    return 0;
}

static uint64_t exact_counters_read(void *opaque, hwaddr addr, unsigned size)
{
    uint64_t value = read_register(own_bank(opaque), addr);

    trace_exact_counters_read(addr, value);
    return value;
}

static void exact_counters_write(void *opaque, hwaddr addr, uint64_t value,
                                 unsigned size)
{
    Bank *bank = own_bank(opaque);

    trace_exact_counters_write(addr, value);
    if (addr == A_RUN && bank) {
        set_running(bank, current_cpu, value & present_events());
    } else {
        qemu_log_mask(LOG_GUEST_ERROR, "%s: nothing to write at 0x%"
                      HWADDR_PRIx "\n", TYPE_EXACT_COUNTERS, addr);
    }
}

static const MemoryRegionOps exact_counters_ops = {
    .read = exact_counters_read,
    .write = exact_counters_write,
    .valid.min_access_size = 8,
    .valid.max_access_size = 8,
    .impl.min_access_size = 8,
    .impl.max_access_size = 8,
    .endianness = DEVICE_LITTLE_ENDIAN,
};

/* This runs later on @cpu, and reads RUN only then, as it may have changed. */
static void hold_running_sources(CPUState *cpu, run_on_cpu_data device)
{
    ExactCounters *s = device.host_ptr;

    if (cpu->pmu.engine && cpu->cpu_index < s->num_banks) {
        hold_sources(&s->banks[cpu->cpu_index], cpu);
    }
}

/* A guest can reset the device's bus while the other CPUs run. */
static void exact_counters_reset_hold(Object *obj, ResetType type)
{
    ExactCounters *s = EXACT_COUNTERS(obj);
    CPUState *cpu;

    CPU_FOREACH(cpu) {
        if (cpu->cpu_index < s->num_banks && s->banks[cpu->cpu_index].running) {
            async_run_on_cpu(cpu, hold_running_sources, RUN_ON_CPU_HOST_PTR(s));
        }
    }
    memset(s->banks, 0, s->num_banks * sizeof(Bank));
}

static int exact_counters_post_load(void *opaque, int version_id)
{
    ExactCounters *s = opaque;
    CPUState *cpu;

    for (unsigned i = 0; i < s->num_banks; i++) {
        s->banks[i].running &= MAKE_64BIT_MASK(0, ARRAY_SIZE(events));
    }
    /* All CPUs are stopped, so their engines can be changed from here. */
    CPU_FOREACH(cpu) {
        hold_running_sources(cpu, RUN_ON_CPU_HOST_PTR(s));
    }
    return 0;
}

static const VMStateDescription vmstate_bank = {
    .name = TYPE_EXACT_COUNTERS "/bank",
    .version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64(running, Bank),
        VMSTATE_UINT64_2DARRAY(offset, Bank, MAX_EVENTS, MODES),
        VMSTATE_END_OF_LIST()
    },
};

static const VMStateDescription vmstate_exact_counters = {
    .name = TYPE_EXACT_COUNTERS,
    .version_id = 1,
    .minimum_version_id = 1,
    .post_load = exact_counters_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_PCI_DEVICE(parent_obj, ExactCounters),
        VMSTATE_UINT32_EQUAL(num_banks, ExactCounters,
                             "maxcpus must be the same on both sides"),
        VMSTATE_STRUCT_VARRAY_POINTER_UINT32(banks, ExactCounters, num_banks,
                                             vmstate_bank, Bank),
        VMSTATE_END_OF_LIST()
    },
};

static void exact_counters_realize(PCIDevice *dev, Error **errp)
{
    ExactCounters *s = EXACT_COUNTERS(dev);

    if (!pmu_engine_available(errp)) {
        return;
    }
    s->num_banks = current_machine->smp.max_cpus;
    s->banks = g_new0(Bank, s->num_banks);
    pci_register_bar(dev, 0, PCI_BASE_ADDRESS_SPACE_MEMORY, &s->registers);
}

OBJECT_DEFINE_SIMPLE_TYPE_WITH_INTERFACES(ExactCounters, exact_counters,
    EXACT_COUNTERS, PCI_DEVICE, { INTERFACE_CONVENTIONAL_PCI_DEVICE }, { })

static void exact_counters_init(Object *obj)
{
    memory_region_init_io(&EXACT_COUNTERS(obj)->registers, obj,
                          &exact_counters_ops, obj, TYPE_EXACT_COUNTERS,
                          8 * KiB);
}

static void exact_counters_finalize(Object *obj)
{
    g_free(EXACT_COUNTERS(obj)->banks);
}

static void exact_counters_class_init(ObjectClass *oc, void *data)
{
    DeviceClass *dc = DEVICE_CLASS(oc);
    PCIDeviceClass *pc = PCI_DEVICE_CLASS(oc);

    dc->desc = "All events of the PMU counting engine, for each CPU";
    dc->vmsd = &vmstate_exact_counters;
    dc->hotpluggable = false;
    set_bit(DEVICE_CATEGORY_MISC, dc->categories);
    RESETTABLE_CLASS(oc)->phases.hold = exact_counters_reset_hold;
    pc->realize = exact_counters_realize;
    pc->vendor_id = PCI_VENDOR_ID_QEMU;
    pc->device_id = PCI_DEVICE_ID_EXACT_COUNTERS;
    pc->revision = 1;
    pc->class_id = PCI_CLASS_SP_PERF;
}
