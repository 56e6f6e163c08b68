/*
 * Replay QEMU's journal, chunk by chunk, and make a result of it
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "profiler/backtraces.h"
#include "profiler/charge.h"
#include "profiler/copies.h"
#include "profiler/dumps.h"
#include "profiler/profiler.h"
#include "protocol/perfvm.h"
#include "results/text.h"
#include "util/error.h"

/* With this many bytes in the backlog, stop waiting for the guest's files. */
#define MAX_BACKLOG (1 << 30)
/*
 * With this many, stop waiting for the name of a block of JIT code. It is far
 * more than a guest journals between two reads of the JIT's map.
 */
#define MAX_BACKLOG_FOR_NAME (128 << 20)

/* A program that reads a clock less often can't be running for a set time. */
#define MANY_CLOCK_READS 8

/* CodSpeed's adapters announce themselves with a dump that is no benchmark. */
#define CODSPEED_METADATA "Metadata: "

/* Callgrind's other client requests */
enum {
    REQUEST_DUMP = PERFVM_CALLGRIND(0),
    REQUEST_ZERO = PERFVM_CALLGRIND(1),
    REQUEST_TOGGLE = PERFVM_CALLGRIND(2),
    REQUEST_STOP = PERFVM_CALLGRIND(5),
};

typedef struct Cpu {
    JournalTotals totals;
    Meter meter;
    KernelWork kernel;  /* not charged yet, as its thread may not be known */
} Cpu;

struct Profiler {
    const Region *region;
    GuestFiles *guest_files;
    OnlyFilter *only;
    Code *code;
    Tally *tally;
    CallStacks stacks;
    Tasks *tasks;
    Heap *heap;
    Kernel *kernel;
    Dumps *dumps;
    Harness *harness;
    Backtraces *backtraces;
    GArray *cpus;
    GPtrArray *blocks;          /* by QEMU's numbers */
    GQueue backlog;             /* chunks that wait for the guest's files */
    size_t backlog_bytes;
    uint64_t available_events;  /* a mask */
    uint64_t clock_reads;
    bool has_set_rounds;        /* whatever the clock says */
    bool is_instrumenting, has_run, has_ended;
};

static Cpu *find_cpu(Profiler *p, uint16_t index)
{
    if (index >= p->cpus->len) {
        g_array_set_size(p->cpus, index + 1);
    }
    return &g_array_index(p->cpus, Cpu, index);
}

static Charge charge_for(Profiler *p, Cpu *cpu, Thread *thread)
{
    return (Charge) {
        p->tally, p->heap, p->harness, &cpu->meter, thread, p->blocks,
        p->is_instrumenting, region_needs_calls(p->region)
    };
}

/* @thread is NULL if it isn't known. */
static bool is_counting(Profiler *p, Cpu *cpu, Thread *thread)
{
    const Region *region = p->region;
    Charge charge = charge_for(p, cpu, thread);

    if (thread) {
        return charge_counts(&charge);
    }
    return p->is_instrumenting && region->collects_at_start &&
           !*region->processes && !*region->threads &&
           harness_lets_count(p->harness, NULL);
}

static void charge_kernel(void *opaque, uint16_t index)
{
    Profiler *p = opaque;
    Cpu *cpu = find_cpu(p, index);
    Thread *thread = tasks_running(p->tasks, index);
    Trap unknown = { 0 }, *trap = thread ? &thread->trap : &unknown;

    if (costs_are_zero(&cpu->kernel.costs)) {
        return;
    }
    /*
     * The count begins inside this call, so its start was never seen. The
     * kernel may even switch tasks before it has named the first thread.
     */
    if (!trap->cause && (thread || !p->has_run)) {
        trap->cause = code_kernel_routine(p->code, "execve");
    }
    if (is_counting(p, cpu, thread)) {
        kernel_charge(p->kernel, &cpu->kernel, trap,
                      thread ? &thread->flow.now : NULL);
        if (thread) {
            costs_add(tally_group_costs(p->tally, thread->group),
                      &cpu->kernel.costs);
        }
    }
    trap->is_new = false;
    kernel_clear_work(&cpu->kernel);
}

static void note_exit(void *opaque, const Thread *thread)
{
    backtraces_add(((Profiler *)opaque)->backtraces, thread);
}

Profiler *profiler_new(const Region *region, const Checkout *checkout)
{
    Profiler *p = g_new0(Profiler, 1);

    p->region = region;
    p->guest_files = guest_files_new(checkout);
    p->only = only_new(region->only);
    p->code = code_new(checkout, p->guest_files, p->only);
    p->tally = tally_new(p->code->other_calls);
    p->stacks.tally = p->tally;
    p->tasks = tasks_new(p->code, &p->stacks, region,
                         (TasksHooks) { charge_kernel, note_exit, p });
    p->heap = heap_new(p->tally);
    p->kernel = kernel_new(p->code, p->tally);
    p->dumps = dumps_new(&p->stacks, p->heap, region->keeps_calls);
    p->harness = harness_new(region, p->dumps);
    p->backtraces = backtraces_new(region->postmortem);
    if (!region_needs_calls(region)) {
        heap_give_up(p->heap, "that needs --calls on");
    }
    p->cpus = g_array_new(false, true, sizeof(Cpu));
    p->blocks = g_ptr_array_new();
    p->is_instrumenting = region->instruments_at_start;
    return p;
}

static bool replay_block(Profiler *p, const JournalBlock *block,
                         const Thread *thread)
{
    Process *process = thread && block->is_counted && !tasks_have_gaps(p->tasks)
                       ? thread->process : NULL;

    if (block->is_kernel) {
        kernel_add_block(p->kernel, block);
        return true;
    }
    if (block->number >= p->blocks->len) {
        g_ptr_array_set_size(p->blocks, block->number + 1);
    }
    p->blocks->pdata[block->number] = code_add_block(
        p->code, block, process ? process->pid : 0,
        process ? ranges_find(process->mappings, block->address) : NULL,
        process ? ranges_find(process->files, block->address) : NULL,
        p->backlog_bytes < MAX_BACKLOG_FOR_NAME &&
        !guest_files_are_done(p->guest_files));
    return p->blocks->pdata[block->number];
}

/*
 * What the PMU counted beyond the journal's entries goes to [not placed], but
 * only for the command's threads: perfvm's own processes are left out.
 */
static void replay_totals(Profiler *p, Cpu *cpu, Thread *thread,
                          const JournalTotals *totals)
{
    Costs *kernel = &cpu->kernel.costs, unseen = { { 0 } };

    for (int i = 0; i < JOURNAL_EVENTS; i++) {
        unseen.of[i] = totals->user[i] - cpu->totals.user[i] -
                       cpu->meter.seen.of[i];
        kernel->of[EVENT_KERNEL + i] += totals->kernel[i] -
                                        cpu->totals.kernel[i];
    }
    unseen.of[JOURNAL_CYCLES] -= totals->user[JOURNAL_INSNS] -
                                 cpu->totals.user[JOURNAL_INSNS];
    kernel->of[EVENT_PAGE_FAULTS] += totals->page_faults -
                                     cpu->totals.page_faults;
    if ((thread || tasks_have_gaps(p->tasks)) && is_counting(p, cpu, thread)) {
        costs_add(&p->tally->not_placed, &unseen);
        if (thread) {
            costs_add(tally_group_costs(p->tally, thread->group), &unseen);
        }
    }
    p->clock_reads += cpu->meter.clock_reads;
    cpu->totals = *totals;
    cpu->meter.seen = (UserCosts) { { 0 } };
    cpu->meter.clock_reads = cpu->meter.recent_until = 0;
}

static void replay_trap(Profiler *p, Thread *thread, const JournalTrap *trap,
                        size_t size)
{
    Process *process = thread->process;

    thread->trap = kernel_find_trap(p->kernel, trap, process->machine);
    thread->trap.unretired = thread->unretired;
    thread->unretired = 0;
    if (process->is_selected && !process->machine) {
        heap_give_up(p->heap, "a program has 32 bits, or could not be read");
    }
    switch (thread->trap.trait) {
    case CALL_TAKES_MEMORY:
        if (process->is_selected) {
            heap_note_mapping(p->heap, &process->heap, &thread->flow.now);
        }
        break;
    case CALL_READS_CLOCK:
        p->clock_reads++;
        break;
    case CALL_SLEEPS:
        /* A sleeper may be timing another thread. */
        p->clock_reads += tasks_count_threads(p->tasks) > 1 ? MANY_CLOCK_READS
                                                            : 0;
        break;
    case CALL_SETS_TIMER:
        p->clock_reads += MANY_CLOCK_READS;
        break;
    default:
        break;
    }
    if (size) {
        harness_read_output(p->harness, thread, trap->first_argument,
                            trap->written, size);
    }
}

static void replay_request(Profiler *p, Thread *thread,
                           const JournalRequest *request, size_t size)
{
    g_autofree char *name = g_strndup(request->data, size);

    switch (request->code) {
    case REQUEST_DUMP:
    case REQUEST_NAMED_DUMP:
        harness_stand_back(p->harness);
        if (g_str_has_prefix(name, CODSPEED_METADATA)) {
            /* CodSpeed counts nothing outside its benchmarks. */
            dumps_zero(p->dumps);
            p->is_instrumenting = false;
            p->has_set_rounds = true;
        } else {
            dumps_add(p->dumps, *name ? name : "dump", dumps_take(p->dumps), 0);
        }
        break;
    case REQUEST_ZERO:
        dumps_zero(p->dumps);
        break;
    case REQUEST_TOGGLE:
        if (thread) {
            thread->flow.is_toggled_on ^= true;
        }
        break;
    case REQUEST_START:
    case REQUEST_STOP:
        p->is_instrumenting = request->code == REQUEST_START;
        break;
    }
}

/*
 * The journal can go on after its end: a QEMU that only saves a snapshot is
 * followed by another, whose CPUs count from 0.
 */
static void replay_end(Profiler *p, uint64_t events)
{
    for (size_t i = 0; i < p->cpus->len; i++) {
        charge_kernel(p, i);
    }
    g_array_set_size(p->cpus, 0);
    p->available_events = events;
}

/* Returns false if the chunk has to wait for the guest to send more files. */
static bool replay_chunk(Profiler *p, const JournalChunk *chunk)
{
    const void *payload = chunk + 1;
    const JournalBlock *block = payload;
    const uint64_t *words = payload;
    size_t size = chunk->size;
    Thread *thread;

    if (chunk->type == JOURNAL_RING) {
        tasks_queue_records(p->tasks, chunk->cpu, payload, size);
        return true;
    }
    if (!tasks_apply_records(p->tasks)) {
        return false;
    }
    thread = tasks_running(p->tasks, chunk->cpu);
    p->has_ended = chunk->type == JOURNAL_END;
    if (chunk->type == JOURNAL_ENTRIES) {
        Charge charge = charge_for(p, find_cpu(p, chunk->cpu), thread);

        p->has_run |= thread != NULL;
        charge_entries(&charge, payload, size / sizeof(uint32_t));
    } else if (chunk->type == JOURNAL_KERNEL_ENTRIES) {
        kernel_add_entries(p->kernel, &find_cpu(p, chunk->cpu)->kernel, payload,
                           size / sizeof(uint32_t));
    } else if (chunk->type == JOURNAL_TRAP && size >= sizeof(JournalTrap) &&
               thread) {
        replay_trap(p, thread, payload, size - sizeof(JournalTrap));
    } else if (chunk->type == JOURNAL_CAUSES ||
               chunk->type == JOURNAL_MORE_CAUSES) {
        charge_keep_causes(&find_cpu(p, chunk->cpu)->meter,
                           chunk->type - JOURNAL_CAUSES, words,
                           size / sizeof(*words));
    } else if (chunk->type == JOURNAL_BLOCK && size >= sizeof(*block) &&
               size >= sizeof(*block) + block->insns &&
               block->number < JOURNAL_MAX_BLOCKS) {
        return replay_block(p, block, thread);
    } else if (chunk->type == JOURNAL_RESUME && size && thread) {
        charge_kernel(p, chunk->cpu);
        if (region_needs_calls(p->region)) {
            flow_return_to_user(&thread->flow, *words & ENTRY_VALUE_MASK);
        }
    } else if (chunk->type == JOURNAL_TOTALS && size == sizeof(JournalTotals)) {
        replay_totals(p, find_cpu(p, chunk->cpu), thread, payload);
    } else if (chunk->type == JOURNAL_REQUEST &&
               size >= sizeof(JournalRequest)) {
        charge_kernel(p, chunk->cpu);
        replay_request(p, thread, payload, size - sizeof(JournalRequest));
    } else if (chunk->type == JOURNAL_END && size) {
        replay_end(p, *words);
    }
    return true;
}

static void replay_backlog(Profiler *p)
{
    JournalChunk *chunk;

    while ((chunk = g_queue_peek_head(&p->backlog)) && replay_chunk(p, chunk)) {
        p->backlog_bytes -= chunk->size;
        g_free(g_queue_pop_head(&p->backlog));
    }
}

/* The guest's files bypass the backlog, since they are what it waits for. */
bool profiler_add_chunk(Profiler *p, const JournalChunk *chunk, GError **error)
{
    const JournalRequest *request = (const void *)(chunk + 1);

    if (chunk->type == JOURNAL_REQUEST && chunk->size >= sizeof(*request) &&
        request->code == REQUEST_SEND) {
        if (!guest_files_receive(p->guest_files, request,
                                 chunk->size - sizeof(*request), error)) {
            return false;
        }
    } else if (p->backlog.length || !replay_chunk(p, chunk)) {
        g_queue_push_tail(&p->backlog,
                          g_memdup2(chunk, sizeof(*chunk) + chunk->size));
        p->backlog_bytes += chunk->size;
        if (p->backlog_bytes > MAX_BACKLOG) {
            guest_files_give_up(p->guest_files);
        }
    }
    replay_backlog(p);
    return true;
}

static char *describe_unmatched(const Profiler *p)
{
    return g_strdup_printf("no function that ran matches --only %s; one that "
                           "is inlined or stripped never does",
                           text_quoted(only_unmatched(p->only)));
}

static void add_notes(const Profiler *p, GPtrArray *notes)
{
    if (tasks_have_gaps(p->tasks)) {
        g_ptr_array_add(notes, "the guest's kernel lost track of the command, "
                        "so some counts are not placed");
    }
    if (p->tally->has_excess) {
        g_ptr_array_add(notes, "the functions have more than the PMU counted, "
                        "so the totals are too high");
    }
    if (guest_files_have_gaps(p->guest_files)) {
        g_ptr_array_add(notes, "the guest could not send all of the command's "
                        "files in time, so some have no symbols");
    }
    if (only_unmatched(p->only)) {
        g_ptr_array_add(notes, describe_unmatched(p));
    }
}

static int by_key(const void *a, const void *b)
{
    return strcmp(((const Setting *)a)->key, ((const Setting *)b)->key);
}

static void describe_files(const Profiler *p, Benchmark *benchmark)
{
    for (size_t i = 0; i < p->code->files->len; i++) {
        const Mapping *file = p->code->files->pdata[i];

        if (strstr(file->name, ".so") &&
            !settings_find(benchmark->libraries, file->name)) {
            g_autofree char *identity = binary_identity(file->binary,
                                                        file->name);

            settings_add(benchmark->libraries, file->name, identity);
        }
        if (binary_debug_problem(file->binary) &&
            !settings_find(benchmark->unread, file->name)) {
            settings_add(benchmark->unread, file->name,
                         binary_debug_problem(file->binary));
        }
    }
    g_array_sort(benchmark->libraries, by_key);
}

static bool has_counted(const Result *result)
{
    for (size_t i = 0; i < result->len; i++) {
        if (!benchmark_counts_nothing(result->pdata[i])) {
            return true;
        }
    }
    return false;
}

static const char *why_nothing_counted(const Profiler *p)
{
    return !p->region->instruments_at_start ?
           "with --instr-atstart=no, no start request or enable ever came" :
           !p->region->collects_at_start && !only_is_given(p->only) ?
           "with --collect-atstart=no, no thread ever turned counting on" :
           "the command's requests left no instruction to count";
}

/* Returns a mask of the indices in Costs, and says why any is left out. */
static uint64_t find_measured_events(const Profiler *p, GArray *unmeasured)
{
    uint64_t events = p->available_events & ((1 << JOURNAL_EVENTS) - 1);

    events |= events << EVENT_KERNEL | 1 << EVENT_PAGE_FAULTS;
    for (int i = EVENT_ALLOCATIONS; i <= EVENT_PEAK_HEAP_BYTES; i++) {
        const char *reason = heap_why_unmeasured(p->heap, i);

        if (reason) {
            settings_add(unmeasured, event_name(i), reason);
        } else {
            events |= 1 << i;
        }
    }
    return events;
}

static bool check_region(const Profiler *p, GError **error)
{
    g_autofree char *unmatched = tasks_describe_unmatched(p->tasks);

    if (!unmatched && only_unmatched(p->only) && !only_has_matched(p->only)) {
        unmatched = describe_unmatched(p);
    }
    return unmatched ? error_set(error, "%s", unmatched)
                     : harness_finish(p->harness, error);
}

static Result *make_result(Profiler *p, GError **error)
{
    GArray *unmeasured = g_array_new(false, false, sizeof(Setting));
    Benchmark *rest;
    Result *result;

    if (!check_region(p, error)) {
        return NULL;
    }
    /* What a harness has timed but not reported is no benchmark. */
    if (harness_kind(p->harness)) {
        dumps_zero(p->dumps);
    }
    dumps_add(p->dumps, "", dumps_take(p->dumps), 0);
    copies_name_blocks(p->code);
    result = dumps_finish(p->dumps, p->code,
                          find_measured_events(p, unmeasured), error);
    if (!result) {
        return NULL;
    }
    /* A count of 0 would pass every threshold. */
    if (!has_counted(result)) {
        error_set(error, "nothing was counted: %s", why_nothing_counted(p));
        return NULL;
    }
    rest = result->pdata[result->len - 1];
    for (size_t i = 0; i < result->len; i++) {
        ((Benchmark *)result->pdata[i])->unmeasured = unmeasured;
    }
    rest->watches_clock = p->clock_reads >= MANY_CLOCK_READS &&
                          !harness_kind(p->harness) && !p->has_set_rounds;
    add_notes(p, rest->notes);
    describe_files(p, rest);
    return result;
}

Result *profiler_finish(Profiler *p, GError **error)
{
    GPtrArray *stacks = g_ptr_array_new();
    Result *result;

    if (!p->has_run || !p->has_ended || !guest_files_are_done(p->guest_files)) {
        error_set(error, "the command was not measured");
        return NULL;
    }
    result = make_result(p, error);
    tasks_end(p->tasks);
    backtraces_describe(p->backtraces, p->code, stacks);
    if (result) {
        ((Benchmark *)result->pdata[result->len - 1])->stacks = stacks;
        return result;
    }
    /* A crash is the likely reason why there is nothing to store. */
    for (size_t i = stacks->len; i--;) {
        g_prefix_error(error, "%s\n", text_printable(stacks->pdata[i]));
    }
    return NULL;
}
