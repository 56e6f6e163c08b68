/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The trace unit at work: from the branch log and the CPU's exceptions to
 * packets.
 *
 * A decoder walks the program from a known address to the next waypoint, and
 * there needs an atom and perhaps a target. Whatever else it lacks is sent just
 * before the next run of instructions that is traced, so a stretch in which
 * nothing is traced leaves no packet. No packet waits here between two calls.
 */

#include "qemu/osdep.h"
#include "accel/pmu/branch-log.h"
#include "accel/pmu/faults.h"
#include "hw/core/cpu.h"
#include "migration/vmstate.h"
#include "etm4-internal.h"
#include "trace.h"

/* ETM4.owed. Migration stores these bits. */
#define OWES_SYNC       BIT(0)
#define OWES_CONTEXT    BIT(1)
#define OWES_ADDRESS    BIT(2)
#define OWES_TIMESTAMP  BIT(3)
#define OWES_END        BIT(4)  /* there are packets since the last enable */

/* More than one run can yield, with all that is owed and waiting atoms. */
#define MAX_RUN_BYTES   128
/* A run that is plain yields an atom packet and an address at most. */
#define MAX_PLAIN_BYTES 10

#define INSN_SIZE       4

#define INDIRECT_BRANCHES (BIT(PMU_SRC_JUMP_INDIRECT) | \
                           BIT(PMU_SRC_CALL_INDIRECT) | BIT(PMU_SRC_RETURN))

static void output(ETM4 *t)
{
    ETM4Encoder *e = &t->encoder;

    etm4_put_atoms(e);
    if (e->size) {
        t->sink->write(t->sink_opaque, e->bytes, e->size);
        t->bytes_since_sync += e->size;
        e->size = 0;
    }
}

void etm4_restart(ETM4 *t)
{
    t->tracing = false;
    t->owed |= OWES_SYNC;
}

static size_t room(ETM4 *t)
{
    size_t limit = t->sink->room ? t->sink->room(t->sink_opaque) : SIZE_MAX;

    return MIN(limit, ETM4_ENCODER_SIZE) - t->encoder.size;
}

/* Make room for any one run, and return how much there is beyond that. */
static size_t reserve(ETM4 *t)
{
    size_t left = room(t);

    if (left < 2 * MAX_RUN_BYTES) {
        output(t);
        while ((left = room(t)) < 2 * MAX_RUN_BYTES) {
            etm4_put_padding(&t->encoder, left);
            output(t);
            etm4_restart(t);
        }
    }
    return left - MAX_RUN_BYTES;
}

static void check_sync_period(ETM4 *t)
{
    unsigned period = t->regs[R_TRCSYNCPR] & 31;

    if (period && (t->bytes_since_sync + t->encoder.size) >> period) {
        t->owed |= OWES_SYNC;
    }
}

static void read_time(ETM4 *t)
{
    if (ETM4_FIELD(t, TRCCONFIGR, TS)) {
        /* perf takes 0 for a unit whose clock doesn't run. */
        t->time = MAX(t->cpu_ops->timestamp(t->cpu), 1);
    }
}

static void put_timestamp(ETM4 *t)
{
    if (ETM4_FIELD(t, TRCCONFIGR, TS)) {
        etm4_put_timestamp(&t->encoder, t->time);
    }
    t->owed &= ~OWES_TIMESTAMP;
}

/* Tell the decoder all that it needs to walk on from @pc. */
static void lead_decoder_to(ETM4 *t, uint64_t pc)
{
    ETM4Encoder *e = &t->encoder;

    if (t->owed & OWES_SYNC) {
        output(t);
        t->bytes_since_sync = 0;
        etm4_put_sync(e);
    }
    if (!t->tracing) {
        etm4_put_trace_on(e);
    }
    if (!t->tracing || (t->owed & (OWES_SYNC | OWES_CONTEXT))) {
        etm4_put_address_and_context(
            e, pc, t->context.el,
            ETM4_FIELD(t, TRCCONFIGR, VMID) ? &t->context.vmid : NULL,
            ETM4_FIELD(t, TRCCONFIGR, CID) ? &t->context.context_id : NULL);
        /* perf forgets the time at this point. */
        put_timestamp(t);
    } else if (t->owed & OWES_ADDRESS) {
        etm4_put_address(e, pc);
    }
    t->tracing = true;
    t->owed = (t->owed & OWES_TIMESTAMP) | OWES_END;
}

/* Begin the run from t->pc to @last. Returns whether it is traced. */
static bool begin_run(ETM4 *t, uint64_t last)
{
    ETM4Run run = { t->pc, last, (last - t->pc) / INSN_SIZE + 1 };
    ETM4Verdict verdict;

    /* A debugger may have moved the PC. */
    if (!t->pc_known || last < t->pc) {
        t->tracing = false;
        return false;
    }

    verdict = etm4_judge(t, &run);
    if (!verdict.traced || verdict.trace_from != t->pc) {
        t->tracing = false;
    }
    if (verdict.traced) {
        lead_decoder_to(t, verdict.trace_from);
    }
    if (verdict.timestamp) {
        t->owed |= OWES_TIMESTAMP;
    }
    if (verdict.event && ETM4_FIELD(t, TRCEVENTCTL1R, INSTEN)) {
        if (verdict.traced) {
            etm4_put_event(&t->encoder);
        }
        if (t->sink->trigger) {
            output(t);
            t->sink->trigger(t->sink_opaque);
        }
    }
    return verdict.traced;
}

static bool same_ids(const ETM4 *t)
{
    return t->context.context_id == t->next_context.context_id &&
           t->context.vmid == t->next_context.vmid;
}

static void adopt_next_context(ETM4 *t)
{
    if (!same_ids(t) || t->context.el != t->next_context.el) {
        t->owed |= OWES_CONTEXT;
    }
    t->context = t->next_context;
}

static void trace_one_branch(ETM4 *t, const PMUBranch *branch)
{
    ETM4Encoder *e = &t->encoder;
    bool taken = branch->kind != PMU_SRC_COND_SKIPPED;

    if (begin_run(t, branch->from)) {
        e->atoms |= (uint64_t)taken << e->num_atoms++;
        if (branch->kind == PMU_SRC_FAR) {
            /* The target goes out with its context, if that is traced. */
            if (!t->is_ete) {
                etm4_put_exception_return(e);
            }
            t->owed |= OWES_ADDRESS;
        } else if ((BIT(branch->kind) & INDIRECT_BRANCHES) ||
                   (taken && etm4_broadcasts(t, branch->from))) {
            etm4_put_address(e, branch->to);
        }
    }
    t->pc = branch->to;
    t->pc_known = true;
    adopt_next_context(t);
}

/* The hot path, for runs that need no verdict. Returns how many it took. */
static size_t trace_plain_branches(ETM4 *t, const PMUBranch *branches, size_t n)
{
    ETM4Encoder *e = &t->encoder;
    uint64_t special = BIT(PMU_SRC_FAR) |
        (etm4_broadcasts(t, 0) ? ~BIT(PMU_SRC_COND_SKIPPED)
                               : INDIRECT_BRANCHES);
    uint64_t atoms = e->atoms, pc = t->pc, code_bytes = 0;
    unsigned num_atoms = e->num_atoms;
    size_t i;

    n = MIN(n, ETM4_MAX_ATOMS - num_atoms);
    for (i = 0; i < n; i++) {
        const PMUBranch *branch = &branches[i];

        if (special & BIT(branch->kind)) {
            if (branch->kind == PMU_SRC_FAR) {
                break;
            }
            e->atoms = atoms | 1ULL << num_atoms;
            e->num_atoms = num_atoms + 1;
            etm4_put_address(e, branch->to);
            atoms = num_atoms = 0;
        } else {
            atoms |= (uint64_t)(branch->kind != PMU_SRC_COND_SKIPPED)
                     << num_atoms++;
        }
        code_bytes += branch->from - pc;
        pc = branch->to;
    }
    e->atoms = atoms;
    e->num_atoms = num_atoms;
    t->pc = pc;
    t->cycles += code_bytes / INSN_SIZE + i;
    return i;
}

/* A timestamp that is asked for comes at the batch's end, with its time. */
static void end_batch(ETM4 *t)
{
    if (t->cycles) {
        ETM4Run plain_runs = { .cycles = t->cycles };

        t->owed |= etm4_judge(t, &plain_runs).timestamp ? OWES_TIMESTAMP : 0;
        t->cycles = 0;
    }
    read_time(t);
    if (t->tracing && (t->owed & OWES_TIMESTAMP)) {
        put_timestamp(t);
    }
    output(t);
}

static void trace_branches(ETM4 *t, const PMUBranch *branches, size_t n)
{
    while (n) {
        size_t fits = reserve(t) / MAX_PLAIN_BYTES;
        size_t done = 1;

        check_sync_period(t);
        if (t->plain && t->tracing && same_ids(t) &&
            !(t->owed & (OWES_SYNC | OWES_CONTEXT | OWES_ADDRESS)) &&
            branches->kind != PMU_SRC_FAR) {
            done = trace_plain_branches(t, branches, MIN(n, fits));
        } else {
            trace_one_branch(t, branches);
        }
        if (t->encoder.num_atoms == ETM4_MAX_ATOMS) {
            etm4_put_atoms(&t->encoder);
        }
        branches += done;
        n -= done;
    }
}

/* The run that ends at @branch is lost, and the decoder is told so. */
static void overflow(ETM4 *t, const PMUBranch *branch)
{
    if (t->tracing) {
        reserve(t);
        etm4_put_overflow(&t->encoder);
        etm4_restart(t);
    }
    t->pc = branch->to;
    t->pc_known = true;
    adopt_next_context(t);
}

static void consume_branches(const PMUBranch *branches, size_t n, void *opaque)
{
    ETM4 *t = opaque;
    uint64_t mean_gap = pmu_fault(PMU_FAULT_TRACE_OVERFLOW);

    while (mean_gap) {
        if (!t->until_overflow || t->until_overflow >= 2 * mean_gap) {
            t->until_overflow = pmu_fault_draw_gap(t->cpu,
                                                   PMU_FAULT_TRACE_OVERFLOW);
        }
        if (t->until_overflow > n) {
            t->until_overflow -= n;
            break;
        }
        trace_branches(t, branches, t->until_overflow - 1);
        overflow(t, &branches[t->until_overflow - 1]);
        branches += t->until_overflow;
        n -= t->until_overflow;
        t->until_overflow = 0;
    }
    trace_branches(t, branches, n);
    end_batch(t);
}

static bool follows_cpu(const ETM4 *t)
{
    /* Start and stop points are seen at levels that aren't traced, too. */
    return t->running && !t->context.prohibited &&
           !(t->plain && etm4_excludes_el(t));
}

static void select_log(ETM4 *t)
{
    if (follows_cpu(t)) {
        pmu_branch_log_select(t->cpu, consume_branches, t);
    } else {
        pmu_branch_log_select(t->cpu, NULL, NULL);
        t->tracing = false;
        t->pc_known = false;
    }
}

static void read_next_context(ETM4 *t)
{
    t->next_context = t->cpu_ops->context(t->cpu);
    if (!ETM4_FIELD(t, TRCCONFIGR, CID)) {
        t->next_context.context_id = 0;
    }
    if (!ETM4_FIELD(t, TRCCONFIGR, VMID)) {
        t->next_context.vmid = 0;
    }
}

static void switch_context(ETM4 *t)
{
    adopt_next_context(t);
    select_log(t);
    if (follows_cpu(t)) {
        read_time(t);
    }
}

void etm4_take_exception(ETM4 *t, ETM4Exception type, uint64_t return_address)
{
    bool traced;

    pmu_branch_log_drain(t->cpu);
    if (!follows_cpu(t)) {
        return;
    }

    /* This is the verdict if no instruction has run since t->pc. */
    traced = t->tracing || (t->plain && t->pc_known);
    reserve(t);
    if (return_address != t->pc) {
        traced = begin_run(t, return_address - INSN_SIZE);
    } else if (traced) {
        lead_decoder_to(t, t->pc);
    }
    if (traced) {
        etm4_put_exception(&t->encoder, type, return_address);
    }
    end_batch(t);
}

void etm4_enter(ETM4 *t, uint64_t pc)
{
    pmu_branch_log_drain(t->cpu);
    t->pc = pc;
    t->pc_known = true;
    t->owed |= OWES_ADDRESS;
    read_next_context(t);
    switch_context(t);
}

void etm4_update_context(ETM4 *t)
{
    pmu_branch_log_drain(t->cpu);
    read_next_context(t);
    if (t->next_context.prohibited != t->context.prohibited) {
        switch_context(t);
    }
}

void etm4_apply_enable(ETM4 *t)
{
    bool enable = ETM4_FIELD(t, TRCPRGCTLR, EN) && !t->os_locked && t->sink;

    if (enable == t->running) {
        return;
    }
    pmu_branch_log_drain(t->cpu);
    trace_coresight_etm4_running(t->cpu->cpu_index, enable);
    t->running = enable;

    if (enable) {
        /* Trace starts where the next waypoint leads, usually an ISB. */
        t->plain = etm4_is_plain(t);
        t->owed = OWES_SYNC;
        read_next_context(t);
        switch_context(t);
        return;
    }
    select_log(t);
    if (t->is_ete && (t->owed & OWES_END)) {
        /* perf drops what its decoder holds at a buffer's very last byte. */
        etm4_put_padding(&t->encoder, 1);
        output(t);
    }
}

void etm4_reset(ETM4 *t)
{
    memset(t->regs, 0, sizeof(t->regs));
    t->claim_tags = 0;
    t->os_locked = true;
    t->running = false;
    select_log(t);
}

static int etm4_post_load(void *opaque, int version_id)
{
    ETM4 *t = opaque;

    if (t->context.el > 3 || t->next_context.el > 3) {
        return -EINVAL;
    }
    /* A sync makes up for the encoder's memory, which is not sent. */
    t->owed |= OWES_SYNC;
    t->running &= !!t->sink;
    t->plain = etm4_is_plain(t);
    select_log(t);
    return 0;
}

static const VMStateDescription vmstate_etm4_context = {
    .name = "etm4/context",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT32(context_id, ETM4Context),
        VMSTATE_UINT32(vmid, ETM4Context),
        VMSTATE_UINT8(el, ETM4Context),
        VMSTATE_BOOL(prohibited, ETM4Context),
        VMSTATE_END_OF_LIST()
    }
};

const VMStateDescription vmstate_etm4 = {
    .name = "etm4",
    .version_id = 1,
    .minimum_version_id = 1,
    .post_load = etm4_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT32_ARRAY(regs, ETM4, ETM4_REGISTERS_SIZE / 4),
        VMSTATE_UINT8(claim_tags, ETM4),
        VMSTATE_BOOL(os_locked, ETM4),
        VMSTATE_BOOL(running, ETM4),
        VMSTATE_UINT64(pc, ETM4),
        VMSTATE_BOOL(pc_known, ETM4),
        VMSTATE_STRUCT(context, ETM4, 0, vmstate_etm4_context, ETM4Context),
        VMSTATE_STRUCT(next_context, ETM4, 0, vmstate_etm4_context,
                       ETM4Context),
        VMSTATE_UINT64(time, ETM4),
        VMSTATE_UINT64(until_overflow, ETM4),
        VMSTATE_BOOL(tracing, ETM4),
        VMSTATE_UINT8(owed, ETM4),
        VMSTATE_END_OF_LIST()
    }
};
