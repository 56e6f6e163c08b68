/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * PowerNV In-Memory Collection: a thread's trace records.
 *
 * The driver reads records from the start of the buffer for as long as their
 * timebase rises, and then zeroes the first word. That is its only sign of
 * having read them, so a zero there rewinds the buffer. A full buffer drops new
 * records.
 */

#include "qemu/osdep.h"
#include "pnv_imc_internal.h"
#include "target/ppc/pmu-engine.h"
#include "trace.h"

/* The trace SCOM. */
FIELD(TRACE, RELOAD, 30, 32)
FIELD(TRACE, BUFFER_SHIFT, 13, 3)

enum {
    RECORD_TIMEBASE,
    RECORD_ADDRESS,
    RECORD_STATE,
    RECORD_TIMEBASE_COPY = 7,
    RECORD_WORDS
};

#define RECORD_SIZE         (RECORD_WORDS * sizeof(uint64_t))
#define STATE_HV_PR_SHIFT   62
#define TIMEBASE_COPY_BITS  42

struct PnvImcTracer {
    PowerPCCPU *cpu;
    PnvImcCore *core;
    PMUCounter clock;
    uint32_t cycles_per_tick;
    uint64_t period;
    PnvImcArea buffer;
    uint32_t next;
    uint64_t last_timebase;
};

static void write_record(PnvImcTracer *tracer)
{
    CPUPPCState *env = &tracer->cpu->env;
    uint64_t level = ppc_pmu_level(CPU(tracer->cpu));
    uint64_t timebase = MAX(cpu_ppc_load_tbl(env), tracer->last_timebase + 1);
    uint64_t record[RECORD_WORDS] = {
        [RECORD_TIMEBASE] = timebase,
        [RECORD_ADDRESS] = env->nip,
        [RECORD_STATE] = level << STATE_HV_PR_SHIFT,
        [RECORD_TIMEBASE_COPY] = extract64(timebase, 0, TIMEBASE_COPY_BITS),
    };

    trace_pnv_imc_trace_record(CPU(tracer->cpu)->cpu_index, env->nip);
    pnv_imc_area_store(&tracer->buffer, tracer->next, record, RECORD_WORDS);
    tracer->next += RECORD_SIZE;
    tracer->last_timebase = timebase;
}

static void period_ended(PMUCounter *clock, void *opaque)
{
    PnvImcTracer *tracer = opaque;

    if (!pnv_imc_area_load(&tracer->buffer, 0)) {
        tracer->next = 0;
    }
    if (tracer->next + RECORD_SIZE <= tracer->buffer.size) {
        write_record(tracer);
    }
    pmu_counter_set_alarm(clock, tracer->period);
}

void pnv_imc_tracer_open(PnvImcTracer *tracer, hwaddr base)
{
    static const uint64_t no_record;
    uint64_t control = pnv_imc_core_trace_control(tracer->core);
    /* A 32-bit counter runs from the reload value until it wraps. */
    uint64_t ticks = BIT_ULL(32) - FIELD_EX64(control, TRACE, RELOAD);
    uint64_t period = ticks * tracer->cycles_per_tick;

    /* Keep a running period, or short time slices would never get a record. */
    if (period != tracer->period) {
        tracer->period = period;
        pmu_counter_set_alarm(&tracer->clock, period);
    }
    pnv_imc_area_map(&tracer->buffer, "LDBAR", base, IMC_TRACE_BUFFER_SIZE <<
                     FIELD_EX64(control, TRACE, BUFFER_SHIFT));
    /* Discard other tasks' records, written while a sibling was traced. */
    pnv_imc_area_store(&tracer->buffer, 0, &no_record, 1);
    tracer->next = 0;
}

void pnv_imc_tracer_close(PnvImcTracer *tracer)
{
    pnv_imc_tracer_set_running(tracer, false);
    pnv_imc_area_unmap(&tracer->buffer);
}

void pnv_imc_tracer_set_running(PnvImcTracer *tracer, bool running)
{
    running = running && tracer->buffer.size;
    pmu_counter_select(&tracer->clock, running ? PMU_EVENT_CYCLES : 0,
                       PMU_ALL_LEVELS);
}

void pnv_imc_tracer_reset(PnvImcTracer *tracer)
{
    pnv_imc_tracer_close(tracer);
    tracer->period = 0;
    tracer->last_timebase = 0;
}

/* The thread, which is loaded later, starts the clock again. */
static const VMStateDescription vmstate_tracer = {
    .name = "pnv-imc-tracer",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_PMU_COUNTER(clock, PnvImcTracer),
        VMSTATE_UINT64(period, PnvImcTracer),
        VMSTATE_STRUCT(buffer, PnvImcTracer, 1, vmstate_pnv_imc_area,
                       PnvImcArea),
        VMSTATE_UINT32(next, PnvImcTracer),
        VMSTATE_UINT64(last_timebase, PnvImcTracer),
        VMSTATE_END_OF_LIST()
    },
};

PnvImcTracer *pnv_imc_tracer_new(PowerPCCPU *cpu, PnvImcCore *core,
                                 uint32_t cycles_per_tick)
{
    PnvImcTracer *tracer = g_new0(PnvImcTracer, 1);

    tracer->cpu = cpu;
    tracer->core = core;
    tracer->cycles_per_tick = cycles_per_tick;
    pmu_counter_init(&tracer->clock, CPU(cpu), period_ended, tracer);
    vmstate_register(NULL, CPU(cpu)->cpu_index, &vmstate_tracer, tracer);
    return tracer;
}
