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

#include <inttypes.h>
#include <signal.h>

#include "cli/gdb-script.h"
#include "protocol/frame.h"
#include "util/output.h"

#define SI_ADDR_OFFSET 16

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

static void stop_at_crash(GString *script, const GdbPlan *plan)
{
    const char *number = plan->arch->argument_registers[0];
    const char *info = plan->arch->argument_registers[1];
    uint64_t signals = 1 << SIGILL | 1 << SIGTRAP | 1 << SIGABRT | 1 << SIGBUS |
                       1 << SIGFPE | 1 << SIGSEGV;

    if (plan->fatal_signal) {
        signals = 1ULL << plan->fatal_signal % 64;
    }
    g_string_append_printf(
        script, "tbreak *0x%" PRIx64 " if 0x%" PRIx64 "ULL >> (%s & 63) & 1\n"
        "commands\nsilent\n"
        "printf \"The program gets signal %%d.\\n\", %s & 63\n",
        plan->signal_sender, signals, number, number);
    /* After a wild jump, the instruction is at the address of the fault. */
    g_string_append_printf(
        script, "if (%s & 63) == %d && (%s >> 1) != 0\n"
        "with language c -- eval \"tbreak *%%lu\", "
        "*(unsigned long *)(%s + %d)\nend\n", number, SIGSEGV, info, info,
        SI_ADDR_OFFSET);
    stop_thread(script, &plan->postmortem->threads[0]);
    g_string_append_printf(script, "set var %s = %d\ncontinue\nend\n", number,
                           SIGCONT);
}

/* Init stops a deadlocked command before it kills it, which wakes each wait. */
static void stop_at_deadlock(GString *script, const GdbPlan *plan)
{
    const char *number = plan->arch->argument_registers[0];
    const Postmortem *postmortem = plan->postmortem;

    g_string_append_printf(
        script, "set $is_stuck = 0\n"
        "break *0x%" PRIx64 " if $is_stuck && (%s & 127) == %d\n"
        "commands\nsilent\nset var %s = %d\ncontinue\nend\n"
        "tbreak *0x%" PRIx64 " if (%s & 127) == %d\n"
        "commands\nsilent\nset $is_stuck = 1\n", plan->signal_sender, number,
        SIGKILL, number, SIGCONT, plan->signal_sender, number,
        MEASURE_KILL_SIGNAL);
    for (size_t i = 0; i < MIN(postmortem->thread_count, POSTMORTEM_THREADS);
         i++) {
        stop_thread(script, &postmortem->threads[i]);
    }
    g_string_append(script, "echo Deadlock. Each 'continue' stops in the next "
                    "blocked thread.\\n\ncontinue\nend\n");
}

char *gdb_script_write(const GdbPlan *plan)
{
    GString *script = g_string_new("set confirm off\n");

    load_symbols(script, plan);
    if (!plan->signal_sender) {
        g_string_append(script, "set confirm on\ntbreak main\n");
        return g_string_free(script, false);
    }
    g_string_append(script, "set language c\n");
    if (plan->is_deadlock) {
        stop_at_deadlock(script, plan);
    } else {
        stop_at_crash(script, plan);
    }
    g_string_append(script, "set language auto\nset confirm on\n");
    return g_string_free(script, false);
}
