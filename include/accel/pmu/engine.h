/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The counting engine, as a PMU's register model sees it.
 *
 * There is one engine per vCPU. It takes no lock: use it from the vCPU's own
 * thread, or while that vCPU is stopped. A @cpu must have an engine unless a
 * call says otherwise. docs/engine.md defines the terms.
 */

#ifndef ACCEL_PMU_ENGINE_H
#define ACCEL_PMU_ENGINE_H

#include "qemu/queue.h"
#include "qapi/qapi-types-pmu.h"
#include "accel/pmu/events.h"
#include "qemu/qemu-pmu-trap.h"
#include "accel/pmu/inline-state.h"

#define PMU_ALL_LEVELS MAKE_64BIT_MASK(0, PMU_LEVELS)

/* Registers by their use in a 64-bit program */
typedef enum PMURegister {
    PMU_STACK_POINTER,
    PMU_FIRST_ARGUMENT,     /* of a function, and of a Linux system call */
    PMU_SECOND_ARGUMENT,
    PMU_THIRD_ARGUMENT,
    PMU_RESULT,
    PMU_SYSTEM_CALL,        /* its number */
    PMU_REQUEST_POINTER,    /* these two are for Valgrind's client requests */
    PMU_REQUEST_ANSWER,
} PMURegister;

typedef struct PMUTarget {
    /* What query-pmu calls the privilege levels; NULL for an unused one. */
    const char *level_names[PMU_LEVELS];
    /*
     * The current privilege level. A block is billed to the level at which
     * it was translated, so the block's flags must determine the answer.
     */
    unsigned (*level)(CPUState *cpu);
    /* The levels at which programs run, as a bit mask. */
    unsigned user_levels;
    /* The one of those that Linux uses, whose instructions count fastest. */
    unsigned usual_user_level;
    /* Describe the CPU's caches and pages to the model. @info starts zeroed. */
    void (*describe)(CPUState *cpu, struct qemu_pmu_cpu *info);
    /*
     * The MMU indices that bypass the guest's address translation, as a mask.
     */
    unsigned physical_mmu_modes;
    /*
     * Optional: log2 of the size of the page at @address, for a target that
     * doesn't give QEMU's TLB that size.
     */
    unsigned (*page_bits)(CPUState *cpu, uint64_t address);
    /* With CF_PCREL: the register that holds the PC as a block starts. */
    const void *(*pc_register)(CPUState *cpu, size_t *size);
    /*
     * Whether cs_base holds translation flags, which inline dispatch must
     * compare.
     */
    bool has_flags_in_cs_base;
    /* For the journal: where a register is in env. It must be a TCG global. */
    void *(*find_register)(CPUState *cpu, PMURegister which, size_t *size);
    /*
     * The instruction bytes by which a program makes a Valgrind client request.
     */
    const char *request;
    size_t request_size;
    /* Whether a reader of the branch log may want its stalls. */
    bool times_branches;
    /* Optional: add the guest-visible counters to query-pmu's answer. */
    void (*query)(CPUState *cpu, PmuInfo *info);
} PMUTarget;

/*
 * Give @cpu an engine, unless it has one. Call this while realizing, after
 * cpu_exec_realizefn(); the engine goes away with the CPU. It costs nothing
 * until a counter runs. @target must outlive it. Returns false and sets @errp
 * under an accelerator that bypasses TCG.
 */
bool pmu_engine_realize(CPUState *cpu, const PMUTarget *target, Error **errp);

/* Whether pmu_engine_realize() would succeed. */
bool pmu_engine_available(Error **errp);

/*
 * The CPU takes an exception or an interrupt, and has counted all that belongs
 * to the old level. A system call that is no exception need not be announced.
 */
void pmu_engine_trap(CPUState *cpu, PMUTrap trap);

/*
 * Count @n events that translated code doesn't see, at the current level or at
 * @level. Nothing happens on a CPU that has no engine, or isn't counting
 * @source. If the events complete a period, its alarm sounds before the next
 * block.
 */
void pmu_engine_add(CPUState *cpu, PMUSource source, uint32_t n);
void pmu_engine_add_at(CPUState *cpu, unsigned level, PMUSource source,
                       uint32_t n);

/*
 * Uncount the instruction at host address @retaddr and the rest of its block.
 * For a helper that raises a fault without cpu_restore_state(), which does
 * this by itself. @cpu needs no engine.
 */
void pmu_engine_refund(CPUState *cpu, uintptr_t retaddr);

/*
 * Sound the alarms that are due. The execution loop does so between blocks;
 * a register access calls this first, since the accessing instruction is
 * already counted and may itself have completed a period.
 */
void pmu_engine_sync(CPUState *cpu);

/*
 * The sum of @sources at @levels (bit masks), across resets and migrations. It
 * grows only while a counter, a hold or pmu-totals=on needs those sources.
 */
uint64_t pmu_engine_total(CPUState *cpu, uint64_t sources, unsigned levels);

/* Keep the totals of @sources growing. This replaces the last hold. */
void pmu_engine_hold(CPUState *cpu, uint64_t sources);

/* PMUTarget.user_levels, for a device that knows no architecture. */
unsigned pmu_engine_user_levels(CPUState *cpu);

/* Whether @cpu is at one of those levels now. */
bool pmu_engine_is_in_user_mode(CPUState *cpu);

/* For PMUTarget.query. @control is the register that selects the event. */
void pmu_info_add_counter(PmuInfo *info, const char *name, uint64_t control,
                          uint64_t value, bool running);

/*
 * A free-running 64-bit count of one event, with a one-shot alarm.
 *
 * An instruction that reaches a counter must be the last of its block. It is
 * counted before it takes effect: a read includes the reader, the write that
 * stops a counter is counted, and the one that starts it is not.
 */
typedef struct PMUCounter PMUCounter;
typedef void PMUAlarmFn(PMUCounter *counter, void *opaque);

struct PMUCounter {
    PMUEngine *engine;
    uint64_t sources;
    const PMUTerm *terms;   /* NULL if each source counts once */
    unsigned levels;
    uint64_t offset;        /* the value, less the engine's tallies */
    bool of_core_pmu;       /* the guest programs it; gates the journal */
    bool tags;              /* see tag.h; not for use with terms */
    bool alarm_set;
    bool alarm_at_halt;     /* the alarm also sounds when the vCPU halts */
    uint64_t alarm_base;    /* the value at which the alarm was set */
    uint64_t alarm_delay;
    PMUAlarmFn *alarm_fn;
    void *opaque;
    QLIST_ENTRY(PMUCounter) running;
};

/*
 * The counter starts out stopped at 0. While it runs the engine points to it,
 * so stop it before freeing it. @alarm_fn, NULL if no alarm is ever set, runs
 * on the vCPU's thread, with or without the BQL, and may change any counter.
 */
void pmu_counter_init(PMUCounter *counter, CPUState *cpu,
                      PMUAlarmFn *alarm_fn, void *opaque);

/*
 * Count @sources at @levels (both are bit masks) from now on, keeping the
 * value and the alarm. Sources that the machine lacks are left out. If either
 * mask is 0 the counter stops. This is cheap.
 */
void pmu_counter_select(PMUCounter *counter, uint64_t sources, unsigned levels);

/*
 * Like pmu_counter_select(), but count the weighted sum of @terms unless that
 * is NULL. The counter keeps the pointer.
 */
void pmu_counter_select_sum(PMUCounter *counter, uint64_t sources,
                            const PMUTerm *terms, unsigned levels);

static inline bool pmu_counter_running(const PMUCounter *counter)
{
    return counter->sources;
}

/*
 * The value is exact up to the current block. Reading may deliver the logs, but
 * sounds no alarm.
 */
uint64_t pmu_counter_read(const PMUCounter *counter);

/* Set the value, running or not, and cancel the alarm. */
void pmu_counter_write(PMUCounter *counter, uint64_t value);

/*
 * Sound the alarm after @events more events: once the instruction that causes
 * the last of them has retired, before another one starts and before the vCPU
 * chooses an interrupt or halts. An alarm on bytes is late, by up to some
 * millions of instructions: translated code doesn't test those countdowns. This
 * replaces any earlier alarm, and treats 0 events as 1.
 */
void pmu_counter_set_alarm(PMUCounter *counter, uint64_t events);

/* Set the alarm for when the value's low @bits, 1 to 64, next wrap to 0. */
void pmu_counter_set_wrap_alarm(PMUCounter *counter, unsigned bits);

/* The counter goes on counting. There need not be an alarm. */
void pmu_counter_cancel_alarm(PMUCounter *counter);

/*
 * Migrates the value and the alarm. The owner's post_load must call
 * pmu_counter_select() again.
 */
extern const struct VMStateInfo vmstate_info_pmu_counter;

#define VMSTATE_PMU_COUNTER(_field, _state) \
    VMSTATE_SINGLE(_field, _state, 0, vmstate_info_pmu_counter, PMUCounter)

#define VMSTATE_PMU_COUNTER_ARRAY(_field, _state, _num) \
    VMSTATE_ARRAY(_field, _state, _num, 0, vmstate_info_pmu_counter, PMUCounter)

#endif
