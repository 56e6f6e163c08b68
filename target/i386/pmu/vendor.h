/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a vendor's x86 PMU provides to the hooks of pmu.h, and the parts that it
 * can be built from.
 */

#ifndef I386_PMU_VENDOR_H
#define I386_PMU_VENDOR_H

#include "accel/pmu/branch-log.h"
#include "pmu.h"

/* The engine's privilege levels are these two bits. */
#define X86_LEVEL_USER      1
#define X86_LEVEL_GUEST     2

#define X86_MAX_LBR_DEPTH   32

typedef struct X86PMU X86PMU;

typedef struct X86PMUOps {
    void (*reset)(X86PMU *pmu);
    /* Called after a reset, which has stopped the counters. */
    void (*free)(X86PMU *pmu);
    /* As the hooks of the same names */
    void (*cpuid)(X86PMU *pmu, uint32_t leaf, uint32_t subleaf, uint32_t *eax,
                  uint32_t *ebx, uint32_t *ecx, uint32_t *edx);
    bool (*rdmsr)(X86PMU *pmu, uint32_t msr, uint64_t *value, uintptr_t ra);
    bool (*wrmsr)(X86PMU *pmu, uint32_t msr, uint64_t value, uintptr_t ra);
    uint64_t (*rdpmc)(X86PMU *pmu, uint32_t index, uintptr_t ra);
    /* Returns the PMU's own LVT entry at this APIC register, or NULL. */
    uint32_t *(*find_lvt)(X86PMU *pmu, int index);
    /* As in PMUTarget */
    void (*describe)(X86PMU *pmu, struct qemu_pmu_cpu *info);
    void (*query)(X86PMU *pmu, PmuInfo *info);
} X86PMUOps;

/* A ring of the last branches, as the values of its registers. */
typedef struct X86LBR {
    /* The vendor sets these. The filter is masks of sources and of levels. */
    unsigned depth;         /* a power of two */
    uint64_t sources;
    unsigned levels;
    void (*encode)(const PMUBranch *branch, uint64_t *from, uint64_t *to);

    PMUBranchReader reader;
    bool is_recording;
    uint8_t newest;
    uint64_t from[X86_MAX_LBR_DEPTH];
    uint64_t to[X86_MAX_LBR_DEPTH];
} X86LBR;

typedef struct X86Aperf {
    PMUCounter cycles;      /* runs only with pmu-aperf */
    uint64_t offset[2];     /* what MPERF and APERF add to the cycles */
} X86Aperf;

/* A vendor's state embeds this. */
struct X86PMU {
    X86CPU *cpu;
    const X86PMUOps *ops;
    X86LBR lbr;
    X86Aperf aperf;
};

/* A row of a vendor's table of events. Rows that match are added up. */
typedef struct X86Event {
    uint16_t number;
    uint64_t sources;
    /* The vendor's code for the CPUs that have this meaning, or 0 for all. */
    uint8_t family;
    /* The unit mask bit that adds these sources, or 0 if they need none. */
    uint8_t unit_mask;
} X86Event;

/* A counter counts the @included sources, less the @excluded ones. */
typedef struct X86Selection {
    uint64_t included;
    const PMUTerm *terms;   /* if not NULL, replaces @included */
    uint64_t excluded;
    unsigned levels;
} X86Selection;

/* A counter of 48 bits. The vendor initializes both halves. */
typedef struct X86Counter {
    PMUCounter included;
    PMUCounter excluded;
} X86Counter;

static inline unsigned x86_pmu_level(CPUState *cs)
{
    uint32_t hflags = cpu_env(cs)->hflags;

    return (hflags & HF_CPL_MASK ? X86_LEVEL_USER : 0) |
           (hflags & HF_GUEST_MASK ? X86_LEVEL_GUEST : 0);
}

/* target.c. Give @cpu a counting engine, which can fail. */
bool x86_pmu_init(X86PMU *pmu, X86CPU *cpu, const X86PMUOps *ops, Error **errp);

/* counter.c. Look up an event in @table. Returns false if it has no row. */
bool x86_event_find(const X86Event *table, size_t rows, unsigned family,
                    unsigned number, unsigned unit_mask, uint64_t *sources);
/* Count the cycles with at least @count_mask events, or with fewer. */
void x86_apply_count_mask(X86Selection *selection, unsigned count_mask,
                          bool invert);
void x86_counter_select(X86Counter *counter, const X86Selection *selection,
                        bool enabled);
uint64_t x86_counter_read(const X86Counter *counter);
/* This also sets the alarm for the next overflow. */
void x86_counter_write(X86Counter *counter, uint64_t value);
/* At the alarm: set the next one, and return whether the counter overflowed. */
bool x86_counter_rearm(X86Counter *counter);

/* lbr.c. Start or stop recording. */
void x86_lbr_enable(X86PMU *pmu, bool on);
/* Record a far branch or an interrupt from @from to the current EIP. */
void x86_lbr_far_branch(X86PMU *pmu, uint64_t from);

/* aperf.c. The last two return whether @msr is MPERF or APERF. */
void x86_aperf_reset(X86PMU *pmu);
void x86_aperf_enable(X86PMU *pmu, bool on);
bool x86_aperf_read(X86PMU *pmu, uint32_t msr, uint64_t *value);
bool x86_aperf_write(X86PMU *pmu, uint32_t msr, uint64_t value);

/* Each vendor's constructor. It returns NULL after setting @errp. */
X86PMU *amd_pmu_new(X86CPU *cpu, Error **errp);

#endif
