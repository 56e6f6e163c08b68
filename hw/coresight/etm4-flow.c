/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Turn the branch log and the CPU's exceptions into trace packets
 *
 * A decoder walks the program from a known address to the next waypoint, where
 * it needs an atom and perhaps a target. Any other packet that it needs is
 * "owed", and is sent just before the next traced run of instructions. Untraced
 * code thus produces no packets. Each call into this file flushes its packets
 * to the sink.
 */

#include "qemu/osdep.h"
#include "accel/pmu/faults.h"
#include "hw/core/cpu.h"
#include "etm4-internal.h"
#include "trace.h"

/* The bits of ETM4.owed. Their values are part of the migration stream. */
#define OWES_SYNC       BIT(0)
#define OWES_CONTEXT    BIT(1)
#define OWES_ADDRESS    BIT(2)
#define OWES_TIMESTAMP  BIT(3)
#define OWES_END        BIT(4)  /* packets were sent since the last enable */
#define OWES_POSITION   (OWES_SYNC | OWES_CONTEXT | OWES_ADDRESS)

/* An upper bound on one run's packets, including owed ones and pending atoms */
#define MAX_RUN_BYTES   128
/*
 * A run on the fast path yields at most an atom packet, an address and a cycle
 * count.
 */
#define MAX_PLAIN_BYTES 14
/* A run seems longer than this only if a debugger has moved the PC back. */
#define MAX_PLAIN_CYCLES UINT32_MAX

#define INDIRECT_BRANCHES (BIT(PMU_SRC_JUMP_INDIRECT) | \
                           BIT(PMU_SRC_CALL_INDIRECT) | BIT(PMU_SRC_RETURN))

static void flush_packets(ETM4 *t)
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

static size_t encoder_room(ETM4 *t)
{
    size_t limit = t->sink->room ? t->sink->room(t->sink_opaque) : SIZE_MAX;

    return MIN(limit, ETM4_ENCODER_SIZE) - t->encoder.size;
}

/* Make room for the packets of one run. Returns the bytes left beyond that. */
static size_t reserve_room(ETM4 *t)
{
    size_t left = encoder_room(t);

    if (left < 2 * MAX_RUN_BYTES) {
        flush_packets(t);
        while ((left = encoder_room(t)) < 2 * MAX_RUN_BYTES) {
            etm4_put_padding(&t->encoder, left);
            flush_packets(t);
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
        /* perf takes a timestamp of 0 to mean that the clock isn't running. */
        t->time = MAX(t->cpu_ops->timestamp(t->cpu), 1);
    }
}

static void put_timestamp(ETM4 *t)
{
    if (ETM4_FIELD(t, TRCCONFIGR, TS)) {
        etm4_put_timestamp(&t->encoder, t->time, t->uncounted);
    }
    t->owed &= ~OWES_TIMESTAMP;
}

static uint32_t cycle_threshold(const ETM4 *t)
{
    return ETM4_FIELD(t, TRCCONFIGR, CCI)
           ? MAX(ETM4_FIELD(t, TRCCCCTLR, THRESHOLD), 1) : 0;
}

/* Emit a cycle count if one is due. It follows the waypoint's other packets. */
static void put_cycles(ETM4 *t)
{
    if (t->encoder.threshold && t->uncounted >= t->encoder.threshold) {
        t->uncounted = etm4_put_cycles(&t->encoder, t->uncounted);
    }
}

static bool has_return_stack(const ETM4 *t)
{
    return ETM4_FIELD(t, TRCCONFIGR, RS) && !ETM4_FIELD(t, TRCCONFIGR, BB);
}

/*
 * Mirror the decoder's return stack, which is at least as deep as ours. Returns
 * true if the stack predicts the branch's target, which then needs no packet.
 * Decoders disagree about an indirect call to the newest return address, so the
 * target of an indirect call is always sent.
 */
static inline bool track_return(ETM4 *t, const PMUBranch *branch)
{
    if (branch->kind == PMU_SRC_CALL || branch->kind == PMU_SRC_CALL_INDIRECT) {
        t->returns[++t->newest_return % ETM4_RETURN_SLOTS] =
            branch->from + ETM4_INSN_SIZE;
        t->return_depth += t->return_depth < ETM4_RETURN_SLOTS - 1;
    } else if ((BIT(branch->kind) & INDIRECT_BRANCHES) && t->return_depth &&
               t->returns[t->newest_return % ETM4_RETURN_SLOTS] == branch->to) {
        t->newest_return--;
        t->return_depth--;
        return true;
    }
    return false;
}

/* Send the owed packets that the decoder needs to continue from @pc. */
static void put_owed_packets(ETM4 *t, uint64_t pc)
{
    ETM4Encoder *e = &t->encoder;

    /*
     * A sync empties the decoder's return stack, and an address packet would
     * cancel a pending pop. Either way, stop relying on the stack's entries.
     */
    if (!t->tracing || (t->owed & OWES_POSITION)) {
        t->return_depth = 0;
    }
    if (t->owed & OWES_SYNC) {
        flush_packets(t);
        t->bytes_since_sync = 0;
        etm4_put_sync(e, cycle_threshold(t));
    }
    if (!t->tracing) {
        etm4_put_mark(e, ETM4_MARK_TRACE_ON);
    }
    if (!t->tracing || (t->owed & (OWES_SYNC | OWES_CONTEXT))) {
        etm4_put_address_and_context(
            e, pc, t->context.el,
            ETM4_FIELD(t, TRCCONFIGR, VMID) ? &t->context.vmid : NULL,
            ETM4_FIELD(t, TRCCONFIGR, CID) ? &t->context.context_id : NULL);
        /* perf discards its timestamp at this point, so send a new one. */
        put_timestamp(t);
    } else if (t->owed & OWES_ADDRESS) {
        etm4_put_address(e, pc);
    }
    t->tracing = true;
    t->owed = (t->owed & OWES_TIMESTAMP) | OWES_END;
}

/* The stall cycles since the last waypoint, given the log's running count */
static inline uint32_t stalls_until(const ETM4 *t, uint32_t stalls)
{
    return t->reader.wants_stalls ? stalls - t->stalls : 0;
}

static uint32_t stalls_now(const ETM4 *t)
{
    return t->reader.wants_stalls ? pmu_branch_log_stalls(t->cpu) : 0;
}

/* Begin the run from t->pc to @last. Returns whether it is traced. */
static bool begin_run(ETM4 *t, uint64_t last, uint32_t stalls)
{
    ETM4Run run = { t->pc, last, stalls };
    ETM4Verdict verdict;

    /* A debugger may have moved the PC. */
    if (!t->pc_known || last < t->pc) {
        t->tracing = false;
        return false;
    }

    verdict = etm4_evaluate(t, &run);
    if (!verdict.traced || verdict.trace_from != t->pc) {
        t->tracing = false;
    }
    if (verdict.traced) {
        put_owed_packets(t, verdict.trace_from);
        run.first = verdict.trace_from;
        t->uncounted += etm4_cycles_of(&run);
    }
    if (verdict.timestamp) {
        t->owed |= OWES_TIMESTAMP;
    }
    if (verdict.event && ETM4_FIELD(t, TRCEVENTCTL1R, INSTEN)) {
        if (verdict.traced) {
            etm4_put_mark(&t->encoder, ETM4_MARK_EVENT);
        }
        if (t->sink->trigger) {
            flush_packets(t);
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
    const ETM4Context *old = &t->context, *new = &t->next_context;

    if (old->el != new->el ||
        (ETM4_FIELD(t, TRCCONFIGR, CID) &&
         old->context_id != new->context_id) ||
        (ETM4_FIELD(t, TRCCONFIGR, VMID) && old->vmid != new->vmid)) {
        t->owed |= OWES_CONTEXT;
    }
    t->context = *new;
}

static void pass_waypoint(ETM4 *t, const PMUBranch *branch)
{
    t->pc = branch->to;
    t->pc_known = true;
    t->stalls = branch->stalls;
    adopt_next_context(t);
}

static void trace_one_branch(ETM4 *t, const PMUBranch *branch)
{
    ETM4Encoder *e = &t->encoder;
    bool taken = branch->kind != PMU_SRC_COND_SKIPPED;

    if (begin_run(t, branch->from, stalls_until(t, branch->stalls))) {
        bool is_implied = has_return_stack(t) && track_return(t, branch);

        e->atoms |= (uint64_t)taken << e->num_atoms++;
        if (branch->kind == PMU_SRC_FAR) {
            /* The target goes out with its context, if that is traced. */
            if (!t->is_ete) {
                etm4_put_mark(e, ETM4_MARK_EXCEPTION_RETURN);
            }
            t->owed |= OWES_ADDRESS;
        } else if (((BIT(branch->kind) & INDIRECT_BRANCHES) && !is_implied) ||
                   (taken && etm4_broadcasts(t, branch->from))) {
            etm4_put_address(e, branch->to);
        }
        put_cycles(t);
    }
    pass_waypoint(t, branch);
}

static inline uint64_t cycles_until(const ETM4 *t, uint64_t pc,
                                    const PMUBranch *branch)
{
    return (branch->from - pc) / ETM4_INSN_SIZE + 1 +
           stalls_until(t, branch->stalls);
}

/*
 * The hot path, for runs that need no evaluation of the filters. It stops
 * before @quiet cycles are exceeded, and returns the number of branches
 * consumed. @is_bare is a compile-time constant: if true, cycle counts, stalls,
 * the return stack and @quiet are all unused.
 */
static inline QEMU_ALWAYS_INLINE
size_t trace_plain_branches(ETM4 *t, const PMUBranch *branches, size_t n,
                            uint64_t quiet, bool is_bare)
{
    ETM4Encoder *e = &t->encoder;
    bool has_stack = !is_bare && has_return_stack(t);
    uint64_t special = BIT(PMU_SRC_FAR) | (has_stack ? BIT(PMU_SRC_CALL) : 0) |
        (etm4_broadcasts(t, 0) ? ~BIT(PMU_SRC_COND_SKIPPED)
                               : INDIRECT_BRANCHES);
    uint64_t threshold = e->threshold ?: UINT64_MAX, uncounted = t->uncounted;
    uint64_t atoms = e->atoms, pc = t->pc, passed = 0;
    unsigned num_atoms = e->num_atoms;
    size_t i;

    n = MIN(n, ETM4_MAX_ATOMS - num_atoms);
    for (i = 0; i < n; i++) {
        const PMUBranch *branch = &branches[i];
        uint64_t cycles = is_bare ? (branch->from - pc) / ETM4_INSN_SIZE + 1
                                  : cycles_until(t, pc, branch);

        if (!is_bare && passed + cycles > quiet) {
            break;
        }
        if (!(special & BIT(branch->kind))) {
            atoms |= (uint64_t)(branch->kind != PMU_SRC_COND_SKIPPED)
                     << num_atoms++;
        } else if (branch->kind == PMU_SRC_FAR) {
            break;
        } else if (has_stack && (track_return(t, branch) ||
                                 branch->kind == PMU_SRC_CALL)) {
            atoms |= 1ULL << num_atoms++;
        } else {
            e->atoms = atoms | 1ULL << num_atoms;
            e->num_atoms = num_atoms + 1;
            etm4_put_address(e, branch->to);
            atoms = num_atoms = 0;
        }
        passed += cycles;
        pc = branch->to;
        if (is_bare) {
            continue;
        }
        t->stalls = branch->stalls;
        uncounted += cycles;
        if (uncounted >= threshold) {
            e->atoms = atoms;
            e->num_atoms = num_atoms;
            uncounted = etm4_put_cycles(e, uncounted);
            atoms = num_atoms = 0;
        }
    }
    e->atoms = atoms;
    e->num_atoms = num_atoms;
    t->pc = pc;
    t->cycles += passed;
    t->uncounted = uncounted;
    return i;
}

/* Like trace_plain_branches(), for the gap between two windows of trace */
static size_t skip_plain_branches(ETM4 *t, const PMUBranch *branches, size_t n,
                                  uint64_t quiet)
{
    uint64_t pc = t->pc, passed = 0;
    size_t i;

    for (i = 0; i < n; i++) {
        uint64_t cycles = cycles_until(t, pc, &branches[i]);

        if (passed + cycles > quiet) {
            break;
        }
        passed += cycles;
        pc = branches[i].to;
        t->stalls = branches[i].stalls;
    }
    t->pc = pc;
    t->cycles += passed;
    return i;
}

static void advance_counters(ETM4 *t)
{
    if (t->cycles) {
        ETM4Run plain_runs = { ETM4_NO_INSNS, .stalls = t->cycles };

        t->owed |= etm4_evaluate(t, &plain_runs).timestamp ? OWES_TIMESTAMP : 0;
        t->cycles = 0;
    }
}

/*
 * Consume the branches whose runs need no evaluation of the filters, and return
 * their number. The encoder has room for the packets of @fits branches.
 */
static size_t take_plain_branches(ETM4 *t, const PMUBranch *branches, size_t n,
                                  size_t fits)
{
    bool traced = true;
    uint64_t quiet = t->steady ? UINT64_MAX : etm4_quiet_cycles(t, &traced);

    quiet = MIN(quiet, MAX_PLAIN_CYCLES);
    if (traced != t->tracing || (traced && (t->owed & OWES_POSITION))) {
        return 0;
    } else if (!traced) {
        n = skip_plain_branches(t, branches, n, quiet);
    } else if (t->steady && !t->encoder.threshold && !has_return_stack(t)) {
        n = trace_plain_branches(t, branches, MIN(n, fits), quiet, true);
    } else {
        n = trace_plain_branches(t, branches, MIN(n, fits), quiet, false);
    }
    if (!t->steady) {
        advance_counters(t);
    }
    return n;
}

/* The time is read once per batch, so an owed timestamp is sent at its end. */
static void end_batch(ETM4 *t)
{
    advance_counters(t);
    read_time(t);
    if (t->tracing && (t->owed & OWES_TIMESTAMP)) {
        put_timestamp(t);
    }
    flush_packets(t);
}

static void trace_branches(ETM4 *t, const PMUBranch *branches, size_t n)
{
    while (n) {
        size_t fits = reserve_room(t) / MAX_PLAIN_BYTES;
        size_t done = 0;

        check_sync_period(t);
        if (t->plain && t->pc_known && same_ids(t)) {
            done = take_plain_branches(t, branches, n, fits);
        }
        if (!done) {
            trace_one_branch(t, &branches[done++]);
        }
        if (t->encoder.num_atoms == ETM4_MAX_ATOMS) {
            etm4_put_atoms(&t->encoder);
        }
        branches += done;
        n -= done;
    }
}

/*
 * Inject an overflow: drop the run that ends at @branch, and tell the decoder.
 */
static void inject_overflow(ETM4 *t, const PMUBranch *branch)
{
    if (t->tracing) {
        reserve_room(t);
        etm4_put_overflow(&t->encoder);
        etm4_restart(t);
    }
    pass_waypoint(t, branch);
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
        inject_overflow(t, &branches[t->until_overflow - 1]);
        branches += t->until_overflow;
        n -= t->until_overflow;
        t->until_overflow = 0;
    }
    trace_branches(t, branches, n);
    end_batch(t);
}

static void cache_configuration(ETM4 *t)
{
    t->plain = etm4_is_plain(t);
    t->steady = etm4_is_steady(t);
    t->reader.receive = consume_branches;
    t->reader.opaque = t;
    t->reader.wants_stalls = (cycle_threshold(t) || !t->steady) &&
                             pmu_available(PMU_EVENT_STALLS);
}

static bool traces_all_alike(const ETM4 *t)
{
    return t->plain && t->steady;
}

static bool follows_cpu(const ETM4 *t)
{
    /* Start and stop points take effect even at excluded exception levels. */
    return t->running && !t->context.prohibited &&
           !(traces_all_alike(t) && etm4_excludes_el(t));
}

static void update_log_reader(ETM4 *t)
{
    pmu_branch_log_follow(t->cpu, &t->reader, follows_cpu(t));
    if (follows_cpu(t)) {
        t->stalls = stalls_now(t);
    } else {
        t->tracing = false;
        t->pc_known = false;
    }
}

static void read_next_context(ETM4 *t)
{
    t->next_context = t->cpu_ops->context(t->cpu);
}

static void switch_context(ETM4 *t)
{
    adopt_next_context(t);
    update_log_reader(t);
    if (follows_cpu(t)) {
        read_time(t);
    }
}

void etm4_take_exception(ETM4 *t, ETM4Exception type, uint64_t return_address)
{
    uint32_t stalls;
    bool traced;

    pmu_branch_log_drain(t->cpu);
    if (!follows_cpu(t)) {
        return;
    }

    /* This holds unless instructions have run since t->pc, as checked below. */
    traced = t->tracing || (traces_all_alike(t) && t->pc_known);
    stalls = stalls_until(t, stalls_now(t));
    reserve_room(t);
    if (return_address != t->pc) {
        traced = begin_run(t, return_address - ETM4_INSN_SIZE, stalls);
    } else if (traced) {
        put_owed_packets(t, t->pc);
        t->uncounted += stalls;
    }
    if (traced) {
        etm4_put_exception(&t->encoder, type, return_address);
        put_cycles(t);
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
        cache_configuration(t);
        t->owed = OWES_SYNC;
        t->uncounted = 0;
        read_next_context(t);
        switch_context(t);
        return;
    }
    update_log_reader(t);
    if (t->is_ete && (t->owed & OWES_END)) {
        /*
         * Pad, since perf drops a packet that ends at the buffer's last byte.
         */
        etm4_put_padding(&t->encoder, 1);
        flush_packets(t);
    }
}

void etm4_reset(ETM4 *t)
{
    memset(t->regs, 0, sizeof(t->regs));
    t->claim_tags = 0;
    t->os_locked = true;
    t->running = false;
    update_log_reader(t);
}

void etm4_resume(ETM4 *t)
{
    /* The encoder's address history isn't migrated, so start with a sync. */
    t->owed |= OWES_SYNC;
    t->running &= !!t->sink;
    cache_configuration(t);
    update_log_reader(t);
}
