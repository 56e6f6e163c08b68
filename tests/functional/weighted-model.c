/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A model whose counts tell which of its events a counter adds up. Event n
 * grows by WEIGHTS[n] at each load of 32 bits, or if it is a misprediction, at
 * each branch that is not taken. There are no stalls.
 */

#include <qemu-plugin.h>
#include <qemu-pmu-plugin.h>

QEMU_PLUGIN_EXPORT int qemu_plugin_version = QEMU_PLUGIN_VERSION;

static const uint32_t weights[QEMU_PMU_EVENTS] = { WEIGHTS };

static void add_weights(uint64_t *counts, int first, int end)
{
    for (int event = first; event < end; event++) {
        counts[event] += weights[event];
    }
}

static void run_accesses(void *state, const struct qemu_pmu_access *accesses,
                         size_t n, struct qemu_pmu_counts *counts)
{
    for (const struct qemu_pmu_access *a = accesses; a < accesses + n; a++) {
        if (a->kind == QEMU_PMU_LOAD && a->size == 4) {
            add_weights(counts->at[a->level], 0, QEMU_PMU_DIRECTION_MISS);
            add_weights(counts->at[a->level], QEMU_PMU_CONTENDED_LOAD,
                        QEMU_PMU_EVENTS);
        }
    }
}

static void run_branches(void *state, struct qemu_pmu_branch *branches,
                         size_t n, struct qemu_pmu_counts *counts)
{
    for (const struct qemu_pmu_branch *b = branches; b < branches + n; b++) {
        if (b->kind == QEMU_PMU_NOT_TAKEN) {
            add_weights(counts->at[b->level], QEMU_PMU_DIRECTION_MISS,
                        QEMU_PMU_FRONTEND_STALL);
        }
    }
}

static void flush(void *state, uint64_t first, uint64_t last)
{
}

QEMU_PLUGIN_EXPORT int qemu_plugin_install(qemu_plugin_id_t id,
                                           const qemu_info_t *info,
                                           int argc, char **argv)
{
    const struct qemu_pmu_model model = {
#ifdef OLD_VERSION
        /* What follows an old model's structure is not its promise. */
        .version = OLD_VERSION,
        .counts_once = true,
#else
        .version = QEMU_PMU_VERSION,
#endif
        .events = ((1u << QEMU_PMU_EVENTS) - 1) &
                  ~(1u << QEMU_PMU_FRONTEND_STALL |
                    1u << QEMU_PMU_BACKEND_STALL),
        .accesses = run_accesses,
        .branches = run_branches,
        .flush = flush,
    };

    return qemu_plugin_register_pmu_model(&model) ? 0 : -1;
}
