/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * perfvm's model of caches, TLBs and branch prediction, as a TCG plugin.
 * See docs/model.md.
 */

#include <qemu-plugin.h>

#include "hierarchy.h"
#include "predictor.h"

QEMU_PLUGIN_EXPORT int qemu_plugin_version = QEMU_PLUGIN_VERSION;

#define ALL_EVENTS  ((1u << QEMU_PMU_EVENTS) - 1)
#define STALLS      (1u << QEMU_PMU_FRONTEND_STALL | \
                     1u << QEMU_PMU_BACKEND_STALL)
#define PREFETCHES  (0xffu << QEMU_PMU_ACCESS(QEMU_PMU_CODE_PREFETCH, 0))

typedef struct Core {
    Hierarchy hierarchy;
    Predictor predictor;
} Core;

static Config options;
static Machine machine;
/* How many Cores use the machine, and a lock for changing that */
static unsigned cores;
static GMutex lock;

static void *create(const struct qemu_pmu_cpu *cpu)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    Config config = options;
    Core *core = g_new(Core, 1);

    config_complete(&config, cpu);
    hierarchy_init(&core->hierarchy, &config, cpu, &machine);
    predictor_init(&core->predictor, &config);
    cores++;
    return core;
}

static void destroy(void *state)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    Core *core = state;

    hierarchy_destroy(&core->hierarchy);
    predictor_destroy(&core->predictor);
    g_free(core);
    if (!--cores) {
        machine_destroy(&machine);
        memset(&machine, 0, sizeof(machine));
    }
}

static void run_accesses(void *state, const struct qemu_pmu_access *accesses,
                         size_t n, struct qemu_pmu_counts *counts)
{
    hierarchy_run(&((Core *)state)->hierarchy, accesses, n, counts);
}

static void flush(void *state, uint64_t first, uint64_t last)
{
    hierarchy_flush(&((Core *)state)->hierarchy, first, last);
}

static void run_branches(void *state, struct qemu_pmu_branch *branches,
                         size_t n, struct qemu_pmu_counts *counts)
{
    predictor_run(&((Core *)state)->predictor, branches, n, counts);
}

QEMU_PLUGIN_EXPORT int qemu_plugin_install(qemu_plugin_id_t id,
                                           const qemu_info_t *info,
                                           int argc, char **argv)
{
    g_autofree char *error = config_parse(&options, argc, argv);
    struct qemu_pmu_model model = {
        .version = QEMU_PMU_VERSION,
        .events = ALL_EVENTS & ~(options.timing ? 0 : STALLS) &
                  ~(options.prefetch ? 0 : PREFETCHES),
        /* No CPU has a shorter line, unless the options say so. */
        .fetch_bytes = MIN(options.line_bytes ?: MAX_FETCH_BYTES,
                           MAX_FETCH_BYTES),
        .create = create,
        .destroy = destroy,
        .accesses = run_accesses,
        .branches = run_branches,
        .counts_once = true,
        .max_stall = config_max_stall(&options),
        .flush = flush,
        .may_run_later = true,
    };

    if (error) {
        g_printerr("perfvm's model: %s\n", error);
        return -1;
    }
    config_list_penalties(&options, model.penalty);
    return qemu_plugin_register_pmu_model(&model) ? 0 : -1;
}
