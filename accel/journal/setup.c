/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * -accel tcg,x-pmu-journal=FILE: open the journal, attach it to the counting
 * engine, and complete it at exit.
 */

#include "qemu/osdep.h"
#include "qapi/error.h"
#include "qemu/error-report.h"
#include "system/system.h"
#include "tcg/tcg.h"
#include "internal.h"

static const PMUJournalOps journal_ops = {
    .create = journal_create,
    .destroy = journal_destroy,
    .core_counter_toggled = journal_core_counter_toggled,
    .poll = journal_poll,
    .trap = journal_trap,
    .count = journal_count,
    .wants_causes = journal_wants_causes,
    .before_model = journal_before_model,
    .after_model = journal_after_model,
    .gen_block_start = journal_gen_block_start,
    .gen_block_admitted = journal_gen_block_admitted,
    .gen_insn_start = journal_gen_insn_start,
    .gen_branch = journal_gen_branch,
    .gen_count = journal_gen_count,
    .gen_block_end = journal_gen_block_end,
};

static void finish_journal(Notifier *notifier, void *data)
{
    uint64_t available = 0;
    PMUJournal *j = NULL;
    CPUState *cpu;

    CPU_FOREACH(cpu) {
        if (cpu->pmu.engine) {
            j = pmu_engine_journal(cpu);
            journal_write_totals(j);
        }
    }
    for (int i = 0; i < JOURNAL_EVENTS; i++) {
        available |= pmu_available(journal_sources[i]) ? BIT(i) : 0;
    }
    if (j) {
        journal_write(j, JOURNAL_END, &available, sizeof(available));
    }
    if (!journal_flush_file()) {
        error_report("cannot write x-pmu-journal: %s", strerror(errno));
    }
}

static void set_journal(Object *obj, const char *path, Error **errp)
{
    static Notifier at_exit = { .notify = finish_journal };

    if (first_cpu || pmu_journal_ops) {
        error_setg(errp, "x-pmu-journal can be set only once, at start-up");
        return;
    }
    if (TCG_TARGET_REG_BITS < 64) {
        error_setg(errp, "x-pmu-journal needs a 64-bit host");
        return;
    }
    journal_fd = qemu_create(path, O_WRONLY | O_TRUNC, 0666, errp);
    if (journal_fd >= 0) {
        pmu_journal_ops = &journal_ops;
        qemu_add_exit_notifier(&at_exit);
    }
}

static void set_journal_calls(Object *obj, bool value, Error **errp)
{
    journal_has_calls = value;
}

static void set_journal_kernel(Object *obj, bool value, Error **errp)
{
    journal_has_kernel = value;
}

void journal_add_accel_properties(ObjectClass *oc)
{
    object_class_property_add_str(oc, "x-pmu-journal", NULL, set_journal);
    object_class_property_set_description(oc, "x-pmu-journal",
        "Write each block that programs run while the guest's PMU counts");
    object_class_property_add_bool(oc, "x-pmu-journal-calls", NULL,
                                   set_journal_calls);
    object_class_property_set_description(oc, "x-pmu-journal-calls",
        "Put calls, returns and their registers in the journal");
    object_class_property_add_bool(oc, "x-pmu-journal-kernel", NULL,
                                   set_journal_kernel);
    object_class_property_set_description(oc, "x-pmu-journal-kernel",
        "Put the kernel's blocks in the journal");
}
