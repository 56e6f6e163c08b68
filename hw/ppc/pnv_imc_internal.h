/* SPDX-License-Identifier: GPL-2.0-or-later */
/* PowerNV In-Memory Collection: declarations shared by the device's files */

#ifndef HW_PPC_PNV_IMC_INTERNAL_H
#define HW_PPC_PNV_IMC_INTERNAL_H

#include "migration/vmstate.h"
#include "qemu/units.h"
#include "target/ppc/cpu.h"
#include "hw/ppc/pnv_homer.h"

/* The address field of LDBAR and PDBAR */
#define IMC_ADDRESS_MASK        PPC_BITMASK(14, 50)

#define IMC_NOWHERE             ((hwaddr)-1)

/* Where the nest's counters and control block are in HOMER. */
#define IMC_NEST_OFFSET         0x180000
#define IMC_NEST_CONTROL_OFFSET 0x3fc00

/* The smallest trace buffer, and the one that OPAL announces. */
#define IMC_TRACE_BUFFER_SIZE   (256 * KiB)

/* pnv_imc_events.c */

#define IMC_MAX_EVENTS 80

/* A flag in PnvImcEvent.levels: count only while the run latch is set. */
#define IMC_NEEDS_RUN_LATCH BIT(PMU_LEVELS)

typedef struct PnvImcEvent {
    const char *name;
    uint64_t sources;
    unsigned levels;
    const char *scale;
    const char *unit;
    const char *description;
} PnvImcEvent;

/* Slot i is a big-endian u64 at @first_offset + 8 * i. */
typedef struct PnvImcEventList {
    const char *prefix;
    uint32_t first_offset;
    /* All named events. Events that count the same thing share a slot. */
    unsigned name_count;
    const PnvImcEvent *names;
    /* Each slot's first event. Slots from @count on are unused here. */
    unsigned count;
    const PnvImcEvent *events[IMC_MAX_EVENTS + 1];
} PnvImcEventList;

extern PnvImcEventList pnv_imc_core_events;
extern PnvImcEventList pnv_imc_nest_events;

/* Assign the slots of both lists. */
void pnv_imc_events_init(void);

/* What @event counts on this machine. If 0, the catalog leaves it out. */
uint64_t pnv_imc_event_sources(const PnvImcEvent *event);
unsigned pnv_imc_slot(const PnvImcEventList *list, const PnvImcEvent *event);

/* pnv_imc_catalog.c */

#define IMC_CATALOG_MAX_SIZE (64 * KiB)

/* The catalog, as a flat device tree. */
GByteArray *pnv_imc_catalog_new(void);

/* pnv_imc_flash.c */

/* Add @catalog to the flash, as the partition for CPUs with this @pvr. */
bool pnv_imc_flash_add(PnvPnor *pnor, Object *owner, const GByteArray *catalog,
                       uint32_t pvr, Error **errp);

/* pnv_imc_area.c */

/* Guest RAM that the hardware writes to. A zeroed struct maps nothing. */
typedef struct PnvImcArea {
    MemoryRegionCache cache;
    hwaddr base;
    hwaddr size;
} PnvImcArea;

extern const VMStateDescription vmstate_pnv_imc_area;

/*
 * Map the part that is RAM. If any is not, log a guest error that names @reg.
 */
void pnv_imc_area_map(PnvImcArea *area, const char *reg, hwaddr base,
                      hwaddr size);
void pnv_imc_area_map_events(PnvImcArea *area, const char *reg, hwaddr base,
                             const PnvImcEventList *list);
void pnv_imc_area_unmap(PnvImcArea *area);

/* Beyond the mapped size, loads return 0 and stores are ignored. */
uint64_t pnv_imc_area_load(PnvImcArea *area, hwaddr offset);
void pnv_imc_area_store(PnvImcArea *area, hwaddr offset,
                        const uint64_t *values, unsigned count);
void pnv_imc_area_add(PnvImcArea *area, const uint64_t *deltas, unsigned count);

/* pnv_imc_collector.c */

/* Sums the events of some threads in memory: a core's engine, or a nest's. */
typedef struct PnvImcCollector {
    const PnvImcEventList *list;
    GPtrArray *cpus;
    bool running;       /* atomic */
    unsigned changes;   /* counts changes of @running and @base; atomic */
    QemuMutex lock;     /* protects the fields below and the counts in RAM */
    hwaddr base;        /* or IMC_NOWHERE */
    PnvImcArea area;
} PnvImcCollector;

extern const VMStateDescription vmstate_pnv_imc_collector;

void pnv_imc_collector_init(PnvImcCollector *collector,
                            const PnvImcEventList *list);
void pnv_imc_collector_reset(PnvImcCollector *collector);
void pnv_imc_collector_set_running(PnvImcCollector *collector, bool running);
void pnv_imc_collector_set_base(PnvImcCollector *collector, const char *reg,
                                hwaddr base);
hwaddr pnv_imc_collector_base(PnvImcCollector *collector);
void pnv_imc_collector_add(PnvImcCollector *collector, const uint64_t *deltas);
void pnv_imc_collector_clear(PnvImcCollector *collector);

/* pnv_imc_core.c */

typedef enum PnvImcScom {
    IMC_SCOM_HTM_MODE,
    IMC_SCOM_PDBAR,
    IMC_SCOM_EVENT_MASK,
    IMC_SCOM_TRACE,
    IMC_SCOMS
} PnvImcScom;

typedef struct PnvImcCore {
    PnvImcCollector collector;
    uint64_t scom[IMC_SCOMS];   /* written under the collector's lock */
} PnvImcCore;

PnvImcCore *pnv_imc_core_new(void);
void pnv_imc_core_map_scoms(PnvImcCore *core, Object *owner, PnvCore *pc);
void pnv_imc_core_reset(PnvImcCore *core);

/* This may be called from any thread. */
uint64_t pnv_imc_core_trace_control(PnvImcCore *core);

/* pnv_imc_nest.c */

#define IMC_NEST_CONTROL_SIZE 0x28

typedef struct PnvImcNest {
    PnvImcCollector collector;
    PnvHomer *homer;
    MemoryRegion control_region;
    uint8_t control[IMC_NEST_CONTROL_SIZE];
} PnvImcNest;

/* This moves the chip's HOMER to the top of its RAM. */
PnvImcNest *pnv_imc_nest_new(Object *owner, PnvChip *chip);
void pnv_imc_nest_reset(PnvImcNest *nest);

/* pnv_imc_trace.c */

typedef struct PnvImcTracer PnvImcTracer;

PnvImcTracer *pnv_imc_tracer_new(PowerPCCPU *cpu, PnvImcCore *core,
                                 uint32_t cycles_per_tick);
/* Start a trace at the beginning of the buffer at @base. */
void pnv_imc_tracer_open(PnvImcTracer *tracer, hwaddr base);
void pnv_imc_tracer_close(PnvImcTracer *tracer);
void pnv_imc_tracer_set_running(PnvImcTracer *tracer, bool running);
void pnv_imc_tracer_reset(PnvImcTracer *tracer);

/* pnv_imc_thread.c */

typedef struct PnvImcThread PnvImcThread;

PnvImcThread *pnv_imc_thread_new(const PnvMachineState *pnv, PowerPCCPU *cpu,
                                 PnvImcCore *core, PnvImcNest *nest,
                                 Error **errp);
void pnv_imc_thread_reset(PnvImcThread *thread);

#endif
