/*
 * Write gdb's commands that stop a program in the guest where it fails
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * gdb debugs the whole machine, so that the run stays the same. A breakpoint on
 * the failing instruction won't do, as that may run millions of times before it
 * fails. So gdb waits in the kernel for the fatal signal, and makes a harmless
 * SIGCONT of it. The thread then goes back to that instruction, and stops there
 * with its own registers.
 *
 * gdb's commands can run programs, so no text from the guest may get into them.
 */

#include <elf.h>
#include <inttypes.h>
#include <signal.h>

#include "cli/gdb-script.h"
#include "protocol/frame.h"
#include "util/output.h"

#define ELF_LOONGARCH 258
#define SI_ADDR_OFFSET 16

typedef struct Convention {
    int machine;
    const char *number, *info;  /* the registers of the first two arguments */
    int local_entry;            /* how far into a function its callers enter */
} Convention;

static const Convention *convention_of(const Arch *arch)
{
    static const Convention conventions[] = {
        { EM_X86_64, "$rdi", "$rsi" },
        { EM_AARCH64, "$x0", "$x1" },
        { EM_PPC64, "$r3", "$r4", 8 },
        { ELF_LOONGARCH, "$r4", "$r5" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(conventions); i++) {
        if (conventions[i].machine == arch->elf_machine) {
            return &conventions[i];
        }
    }
    return NULL;
}

static void load_symbols(GString *script, const GdbPlan *plan)
{
    const Postmortem *postmortem = plan->postmortem;

    for (size_t i = 0; i < MIN(postmortem->file_count, POSTMORTEM_FILES); i++) {
        const LoadedFile *file = &postmortem->files[i];
        g_autofree char *path = output_name_of_fd(file->fd);

        g_string_append_printf(script, "%s -o 0x%" PRIx64 " %s\n",
                               i ? "add-symbol-file" : "symbol-file",
                               file->offset, path);
    }
    if (plan->kernel_symbols) {
        g_autofree char *path = g_shell_quote(plan->kernel_symbols);

        g_string_append_printf(script, "add-symbol-file %s\n", path);
    }
}

/*
 * The kernel repeats a fault or a wait, and goes on after any other system
 * call. The stack pointer tells the thread from others that pass there.
 */
static void stop_thread(GString *script, const LastPlace *place)
{
    uint64_t addresses[] = { place->pc, place->next_pc };

    for (size_t i = 0; i < G_N_ELEMENTS(addresses); i++) {
        g_string_append_printf(script, "with language c -- tbreak *0x%" PRIx64
                               " if $sp == 0x%" PRIx64 "\n", addresses[i],
                               place->sp);
    }
}

static void stop_at_crash(GString *script, const GdbPlan *plan,
                          const Convention *call, uint64_t sender)
{
    uint64_t signals = 1 << SIGILL | 1 << SIGTRAP | 1 << SIGABRT | 1 << SIGBUS |
                       1 << SIGFPE | 1 << SIGSEGV;

    if (plan->fatal_signal) {
        signals = 1ULL << plan->fatal_signal % 64;
    }
    g_string_append_printf(
        script, "tbreak *0x%" PRIx64 " if 0x%" PRIx64 "ULL >> (%s & 63) & 1\n"
        "commands\nsilent\n"
        "printf \"The program gets signal %%d.\\n\", %s & 63\n", sender,
        signals, call->number, call->number);
    /* After a wild jump, the instruction is at the address of the fault. */
    g_string_append_printf(
        script, "if (%s & 63) == %d && (%s >> 1) != 0\n"
        "with language c -- eval \"tbreak *%%lu\", "
        "*(unsigned long *)(%s + %d)\nend\n", call->number, SIGSEGV, call->info,
        call->info, SI_ADDR_OFFSET);
    stop_thread(script, &plan->postmortem->threads[0]);
    g_string_append_printf(script, "set var %s = %d\ncontinue\nend\n",
                           call->number, SIGCONT);
}

/* Init stops a deadlocked command before it kills it, which wakes each wait. */
static void stop_at_deadlock(GString *script, const GdbPlan *plan,
                             const Convention *call, uint64_t sender)
{
    const Postmortem *postmortem = plan->postmortem;

    g_string_append_printf(
        script, "set $is_stuck = 0\n"
        "break *0x%" PRIx64 " if $is_stuck && (%s & 127) == %d\n"
        "commands\nsilent\nset var %s = %d\ncontinue\nend\n"
        "tbreak *0x%" PRIx64 " if (%s & 127) == %d\n"
        "commands\nsilent\nset $is_stuck = 1\n", sender, call->number, SIGKILL,
        call->number, SIGCONT, sender, call->number, MEASURE_KILL_SIGNAL);
    for (size_t i = 0; i < MIN(postmortem->thread_count, POSTMORTEM_THREADS);
         i++) {
        stop_thread(script, &postmortem->threads[i]);
    }
    g_string_append(script, "echo Deadlock. Each 'continue' stops in the next "
                    "blocked thread.\\n\ncontinue\nend\n");
}

char *gdb_script_write(const GdbPlan *plan)
{
    const Convention *call = convention_of(plan->arch);
    GString *script = g_string_new("set confirm off\n");

    load_symbols(script, plan);
    if (!plan->signal_sender || !call) {
        g_string_append(script, "set confirm on\ntbreak main\n");
        return g_string_free(script, false);
    }
    g_string_append(script, "set language c\n");
    (plan->is_deadlock ? stop_at_deadlock : stop_at_crash)(
        script, plan, call, plan->signal_sender + call->local_entry);
    g_string_append(script, "set language auto\nset confirm on\n");
    return g_string_free(script, false);
}
