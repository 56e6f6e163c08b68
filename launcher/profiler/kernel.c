/*
 * Charge the kernel's work to the system call, fault or interrupt that asked
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <linux/audit.h>
#include <seccomp.h>

#include "profiler/kernel.h"

/* Larger numbers share one name, so that a program can't make up millions. */
#define SYSTEM_CALLS 1024
#define ELF_LOONGARCH 258

#define INSNS (EVENT_KERNEL + JOURNAL_INSNS)
#define CYCLES (EVENT_KERNEL + JOURNAL_CYCLES)
#define BRANCHES (EVENT_KERNEL + JOURNAL_BRANCHES)

typedef struct KernelBlock {
    uint64_t address;
    uint32_t function;      /* in Kernel.functions; 0 until it has run */
    uint16_t insns;
    bool has_branch, is_entry;
} KernelBlock;

typedef struct Share {
    int64_t insns, branches, calls;
    bool is_listed;
} Share;

struct Kernel {
    Code *code;
    Tally *tally;
    GHashTable *system_calls;   /* of Trap, by machine and number */
    GPtrArray *blocks;          /* by QEMU's numbers */
    GPtrArray *functions;       /* of Routine, from index 1 */
    GHashTable *function_numbers;
};

Kernel *kernel_new(Code *code, Tally *tally)
{
    Kernel kernel = {
        code, tally, g_hash_table_new(NULL, NULL), g_ptr_array_new(),
        g_ptr_array_new(), g_hash_table_new(NULL, NULL)
    };

    g_ptr_array_add(kernel.functions, NULL);
    return g_memdup2(&kernel, sizeof(kernel));
}

static CallTrait trait_of(const char *name)
{
    static const char *const names[][6] = {
        [CALL_TAKES_MEMORY] = { "brk", "mmap" },
        [CALL_READS_CLOCK] = {
            "clock_gettime", "gettimeofday", "time", "times", "getrusage"
        },
        [CALL_SETS_TIMER] = {
            "alarm", "setitimer", "timer_settime", "timerfd_settime"
        },
        [CALL_SLEEPS] = { "nanosleep", "clock_nanosleep" },
        [CALL_EXITS] = { "exit", "exit_group" },
    };

    for (size_t trait = 0; trait < G_N_ELEMENTS(names); trait++) {
        if (g_strv_contains(names[trait], name)) {
            return trait;
        }
    }
    return CALL_IS_PLAIN;
}

static char *name_system_call(uint16_t machine, unsigned number)
{
    /* Older libseccomp lacks LoongArch, whose numbers are those of AArch64. */
    uint32_t arch = (machine == ELF_LOONGARCH ? EM_AARCH64 : machine) |
                    __AUDIT_ARCH_64BIT | __AUDIT_ARCH_LE;

    if (machine == EM_NONE || number == SYSTEM_CALLS) {
        return g_strdup("system call");
    }
    return seccomp_syscall_resolve_num_arch(arch, number) ?:
           g_strdup_printf("system call %u", number);
}

static Trap find_system_call(Kernel *kernel, uint16_t machine, unsigned number)
{
    void *key = GUINT_TO_POINTER((guint)machine << 16 | number);
    Trap *trap = g_hash_table_lookup(kernel->system_calls, key);

    if (!trap) {
        g_autofree char *name = name_system_call(machine, number);

        trap = g_new(Trap, 1);
        *trap = (Trap) {
            code_kernel_routine(kernel->code, name), trait_of(name),
            .is_new = true
        };
        g_hash_table_insert(kernel->system_calls, key, trap);
    }
    return *trap;
}

Trap kernel_find_trap(Kernel *kernel, const JournalTrap *trap, uint16_t machine)
{
    static const char *const names[] = {
        [PMU_TRAP_PAGE_FAULT] = "page fault",
        [PMU_TRAP_TLB_REFILL] = "TLB refill",
        [PMU_TRAP_INTERRUPT] = "interrupt",
        [PMU_TRAP_OTHER] = "exception",
    };

    if (trap->kind == PMU_TRAP_SYSTEM_CALL) {
        return find_system_call(kernel, machine,
                                MIN(trap->number, SYSTEM_CALLS));
    }
    return (Trap) {
        code_kernel_routine(kernel->code,
                            names[MIN(trap->kind, PMU_TRAP_OTHER)]),
        .is_new = true
    };
}

void kernel_add_block(Kernel *kernel, const JournalBlock *block)
{
    KernelBlock known = { block->address, 0, block->insns, block->has_branch };

    if (block->number >= kernel->blocks->len) {
        g_ptr_array_set_size(kernel->blocks, block->number + 1);
    }
    kernel->blocks->pdata[block->number] = g_memdup2(&known, sizeof(known));
}

/* This waits for the block's first run, since the symbols come before that. */
static void name_block(Kernel *kernel, KernelBlock *block)
{
    const Symbol *symbol = guest_files_kernel_symbol(kernel->code->guest_files,
                                                     block->address);
    Routine *routine = code_kernel_routine(
        kernel->code,
        symbol ? symbols_demangle(symbol->name, false, true) : NO_SYMBOL);

    block->is_entry = symbol && symbol->start == block->address;
    block->function = GPOINTER_TO_UINT(
        g_hash_table_lookup(kernel->function_numbers, routine));
    if (!block->function) {
        block->function = kernel->functions->len;
        g_ptr_array_add(kernel->functions, routine);
        g_hash_table_insert(kernel->function_numbers, routine,
                            GUINT_TO_POINTER(block->function));
    }
}

static Share *share_of(KernelWork *work, uint32_t function)
{
    Share *share;

    if (function >= work->shares->len) {
        g_array_set_size(work->shares, function + 1);
    }
    share = &g_array_index(work->shares, Share, function);
    if (!share->is_listed) {
        share->is_listed = true;
        g_array_append_val(work->functions, function);
    }
    return share;
}

void kernel_add_entries(Kernel *kernel, KernelWork *work, const uint32_t *words,
                        size_t count)
{
    if (!work->shares) {
        work->shares = g_array_new(false, true, sizeof(Share));
        work->functions = g_array_new(false, false, sizeof(uint32_t));
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t type = words[i] >> (ENTRY_TYPE_SHIFT - 32);
        uint32_t number = words[i] & ENTRY_VALUE_MASK >> 32;
        KernelBlock *block;
        Share *share;

        if (type != ENTRY_BLOCK) {
            if (++i < count && type == ENTRY_COST && number == JOURNAL_INSNS &&
                work->last) {
                share = share_of(work, work->last->function);
                share->insns += (int32_t)words[i];
                share->branches -= (int32_t)words[i] < 0 &&
                                   work->last->has_branch;
            }
            continue;
        }
        work->last = block = number < kernel->blocks->len
                             ? kernel->blocks->pdata[number] : NULL;
        if (block) {
            if (!block->function) {
                name_block(kernel, block);
            }
            share = share_of(work, block->function);
            share->insns += block->insns;
            share->branches += block->has_branch;
            share->calls += block->is_entry;
        }
    }
}

static void charge_own(Tally *tally, Node *node, const Routine *routine,
                       const Costs *costs)
{
    costs_add(&tally_use_node(tally, node)->costs, costs);
    costs_add(tally_side_costs(tally, NULL, routine), costs);
}

/* Takes at most what is left, so that the functions add up to the total. */
static uint64_t take(Costs *rest, int event, int64_t amount)
{
    uint64_t taken = MIN(rest->of[event], (uint64_t)MAX(amount, 0));

    rest->of[event] -= taken;
    return taken;
}

/* Each function appears as a callee of the @cause, and takes from its costs. */
static void charge_functions(Kernel *kernel, const KernelWork *work,
                             Routine *cause, Node *node, Costs *rest)
{
    Tally *tally = kernel->tally;

    FOR_EACH(uint32_t, function, work->functions) {
        const Share *share = &g_array_index(work->shares, Share, *function);
        Routine *routine = kernel->functions->pdata[*function];
        Link *link = tally_use_link(tally,
                                    tally_link(tally, NULL, cause, routine));
        Costs costs = { {
            [INSNS] = take(rest, INSNS, share->insns),
            [CYCLES] = take(rest, CYCLES, share->insns),
            [BRANCHES] = take(rest, BRANCHES, share->branches),
        } };

        link->count += share->calls;
        costs_add(&link->costs, &costs);
        charge_own(tally, tally_node(tally, node, link), routine, &costs);
    }
}

void kernel_charge(Kernel *kernel, const KernelWork *work, const Trap *trap,
                   const FlowState *now)
{
    Tally *tally = kernel->tally;
    const CallStack *stack = now && now->stack->routine ? now->stack : NULL;
    Routine *cause = trap->cause ?: code_kernel_routine(kernel->code,
                                                        "[not placed]");
    Link *link = stack ? tally_trap_link(tally, now->last, trap->unretired,
                                         stack->routine, cause)
                       : tally_link(tally, NULL, NULL, cause);
    Node *node = tally_node(tally, stack ? stack->node : NULL, link);
    Costs rest = work->costs;

    tally_use_link(tally, link)->count += trap->is_new;
    costs_add(&link->costs, &work->costs);
    if (stack) {
        FOR_EACH_OUTERMOST(depth, stack) {
            Link *call = stack->frames[depth - 1].link;

            costs_add(&tally_use_link(tally, call)->costs, &work->costs);
        }
    }
    if (work->functions) {
        charge_functions(kernel, work, cause, node, &rest);
    }
    charge_own(tally, node, cause, &rest);
}

void kernel_clear_work(KernelWork *work)
{
    work->costs = (Costs) { { 0 } };
    if (work->functions) {
        FOR_EACH(uint32_t, function, work->functions) {
            g_array_index(work->shares, Share, *function) = (Share) { 0 };
        }
        g_array_set_size(work->functions, 0);
    }
}
