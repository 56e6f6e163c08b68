/*
 * Replay the journal: charge what each thread ran, where it is to count
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "profiler/charge.h"
#include "profiler/copies.h"
#include "profiler/dumps.h"
#include "profiler/guest-files.h"
#include "profiler/only.h"
#include "profiler/replay.h"
#include "profiler/tasks.h"
#include "protocol/perfvm.h"
#include "results/text.h"
#include "util/error.h"

enum {
    REQUEST_DUMP = PERFVM_CALLGRIND(0),
    REQUEST_ZERO = PERFVM_CALLGRIND(1),
    REQUEST_TOGGLE = PERFVM_CALLGRIND(2),
    REQUEST_START = PERFVM_CALLGRIND(4),
    REQUEST_STOP = PERFVM_CALLGRIND(5),
};

typedef struct Cpu {
    JournalTotals totals;
    Meter meter;
    Costs kernel;   /* of a thread that may not be known yet */
} Cpu;

static const Region *region;
static GArray *cpus;
static GPtrArray *blocks;   /* by QEMU's numbers */
static bool is_instrumenting, has_run, has_ended;
static uint64_t available_events;

static Cpu *find_cpu(uint16_t index)
{
    if (index >= cpus->len) {
        g_array_set_size(cpus, index + 1);
    }
    return &g_array_index(cpus, Cpu, index);
}

static bool counts(const Thread *thread)
{
    return is_instrumenting && (thread ? flow_is_collecting(&thread->flow)
                                       : region->collects_at_start);
}

static void charge_kernel(uint16_t index)
{
    Cpu *cpu = find_cpu(index);

    if (counts(tasks_running(index))) {
        costs_add(&tally_kernel, &cpu->kernel);
    }
    cpu->kernel = (Costs) { { 0 } };
}

void replay_init(const Region *wanted, const Checkout *checkout)
{
    region = wanted;
    is_instrumenting = region->instruments_at_start;
    cpus = g_array_new(false, true, sizeof(Cpu));
    blocks = g_ptr_array_new();
    guest_files_init(checkout);
    only_init(region->only);
    code_init(checkout);
    tally_init();
    tasks_init(region->collects_at_start, charge_kernel);
}

static bool take_block(const JournalBlock *block, const Thread *thread,
                       bool may_wait)
{
    Process *process = thread && block->is_counted && !tasks_have_gaps()
                       ? thread->process : NULL;

    if (block->number >= blocks->len) {
        g_ptr_array_set_size(blocks, block->number + 1);
    }
    blocks->pdata[block->number] = code_add_block(
        block, process ? process->pid : 0,
        process ? ranges_find(process->mappings, block->address) : NULL,
        process ? ranges_find(process->files, block->address) : NULL,
        may_wait && !guest_files_are_done());
    return blocks->pdata[block->number];
}

static Costs since(const uint64_t *before, const uint64_t *after)
{
    Costs costs;

    for (int i = 0; i < JOURNAL_EVENTS; i++) {
        costs.of[i] = after[i] - before[i];
    }
    costs.of[JOURNAL_CYCLES] -= costs.of[JOURNAL_INSNS];
    return costs;
}

/* Whatever else makes the PMU count, perfvm's own processes are left out. */
static void take_totals(Cpu *cpu, const Thread *thread,
                        const JournalTotals *totals)
{
    Costs user = since(cpu->totals.user, totals->user);
    Costs kernel = since(cpu->totals.kernel, totals->kernel);

    if ((thread || tasks_have_gaps()) && counts(thread)) {
        for (int i = 0; i < JOURNAL_EVENTS; i++) {
            tally_not_placed.of[i] += user.of[i] - cpu->meter.seen.of[i];
        }
    }
    costs_add(&cpu->kernel, &kernel);
    cpu->totals = *totals;
    cpu->meter.seen = (Costs) { { 0 } };
}

static void take_request(Thread *thread, const JournalRequest *request,
                         size_t size)
{
    g_autofree char *name = g_strndup(request->data, size);

    switch (request->code) {
    case REQUEST_DUMP:
    case REQUEST_NAMED_DUMP:
        call_stack_settle_all();
        dumps_add(*name ? name : "dump", region->keeps_calls);
        break;
    case REQUEST_ZERO:
        call_stack_settle_all();
        tally_zero();
        break;
    case REQUEST_TOGGLE:
        if (thread) {
            thread->flow.is_toggled_on ^= true;
        }
        break;
    case REQUEST_START:
    case REQUEST_STOP:
        is_instrumenting = request->code == REQUEST_START;
        break;
    }
}

/* A QEMU that only saves the machine is followed by another. */
static void take_end(uint64_t events)
{
    for (size_t i = 0; i < cpus->len; i++) {
        charge_kernel(i);
    }
    g_array_set_size(cpus, 0);
    available_events = events;
}

bool replay_chunk(const JournalChunk *chunk, const void *payload,
                  bool may_wait)
{
    const JournalBlock *block = payload;
    const uint64_t *words = payload;
    size_t size = chunk->size;
    Thread *thread;

    if (chunk->type == JOURNAL_RING) {
        tasks_take_ring(chunk->cpu, payload, size);
        return true;
    }
    if (!tasks_catch_up()) {
        return false;
    }
    thread = tasks_running(chunk->cpu);
    has_ended = chunk->type == JOURNAL_END;
    if (chunk->type == JOURNAL_ENTRIES) {
        has_run |= thread != NULL;
        charge_entries(&(Charge) {
            &find_cpu(chunk->cpu)->meter, thread, blocks, is_instrumenting,
            region_needs_calls(region)
        }, payload, size / sizeof(uint32_t));
    } else if (chunk->type == JOURNAL_CAUSES ||
               chunk->type == JOURNAL_MORE_CAUSES) {
        charge_keep_causes(&find_cpu(chunk->cpu)->meter,
                           chunk->type - JOURNAL_CAUSES, words,
                           size / sizeof(*words));
    } else if (chunk->type == JOURNAL_BLOCK && size >= sizeof(*block) &&
               size >= sizeof(*block) + block->insns &&
               block->number < JOURNAL_MAX_BLOCKS) {
        return take_block(block, thread, may_wait);
    } else if (chunk->type == JOURNAL_RESUME && size && thread) {
        if (region_needs_calls(region)) {
            flow_resume(&thread->flow, *words & ENTRY_VALUE_MASK);
        }
        charge_kernel(chunk->cpu);
    } else if (chunk->type == JOURNAL_TOTALS && size == sizeof(JournalTotals)) {
        take_totals(find_cpu(chunk->cpu), thread, payload);
    } else if (chunk->type == JOURNAL_REQUEST &&
               size >= sizeof(JournalRequest)) {
        charge_kernel(chunk->cpu);
        take_request(thread, payload, size - sizeof(JournalRequest));
    } else if (chunk->type == JOURNAL_END && size) {
        take_end(*words);
    }
    return true;
}

static char *describe_unmatched(void)
{
    return g_strdup_printf("no function that ran matches --only %s; one that "
                           "is inlined or stripped never does",
                           text_quoted(only_unmatched()));
}

static void add_notes(GPtrArray *notes)
{
    if (tasks_have_gaps()) {
        g_ptr_array_add(notes, "the guest's kernel lost track of the command, "
                        "so some counts are not placed");
    }
    if (tally_has_excess) {
        g_ptr_array_add(notes, "the functions have more than the PMU counted, "
                        "so the totals are too high");
    }
    if (guest_files_have_gaps()) {
        g_ptr_array_add(notes, "the guest could not send all of the command's "
                        "files in time, so some have no symbols");
    }
    if (only_unmatched()) {
        g_ptr_array_add(notes, describe_unmatched());
    }
}

static int by_key(const void *a, const void *b)
{
    return strcmp(((const Setting *)a)->key, ((const Setting *)b)->key);
}

static void describe_files(Benchmark *benchmark)
{
    for (size_t i = 0; i < code_files->len; i++) {
        const Mapping *file = code_files->pdata[i];

        if (strstr(file->name, ".so") &&
            !settings_find(benchmark->libraries, file->name)) {
            g_autofree char *identity = binary_identity(file->binary,
                                                        file->name);

            settings_add(benchmark->libraries, file->name, identity);
        }
        if (binary_gap(file->binary) &&
            !settings_find(benchmark->unread, file->name)) {
            settings_add(benchmark->unread, file->name,
                         binary_gap(file->binary));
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

static const char *why_nothing_counted(void)
{
    return !region->instruments_at_start ?
           "with --instr-atstart=no, no start request or enable ever came" :
           !region->collects_at_start && !only_is_given() ?
           "with --collect-atstart=no, no thread ever turned counting on" :
           "the command's requests left no instruction to count";
}

Result *replay_finish(GError **error)
{
    Benchmark *rest;
    Result *result;

    if (!has_run || !has_ended || !guest_files_are_done()) {
        error_set(error, "the command was not measured");
        return NULL;
    }
    if (only_unmatched() && !only_has_matched()) {
        error_set(error, "%s", describe_unmatched());
        return NULL;
    }
    call_stack_settle_all();
    copies_name();
    result = dumps_finish(region->keeps_calls, available_events, error);
    if (!result) {
        return NULL;
    }
    /* A count of 0 would pass every threshold. */
    if (!has_counted(result)) {
        error_set(error, "nothing was counted: %s", why_nothing_counted());
        return NULL;
    }
    rest = result->pdata[result->len - 1];
    add_notes(rest->notes);
    describe_files(rest);
    return result;
}
