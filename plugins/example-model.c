/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An example of a PMU model: a direct-mapped 4 KiB data cache on each CPU */
#include <qemu-plugin.h>
#include <qemu-pmu-plugin.h>

QEMU_PLUGIN_EXPORT int qemu_plugin_version = QEMU_PLUGIN_VERSION;

static void *create(const struct qemu_pmu_cpu *cpu)
{
    return g_new0(uint64_t, 64);
}

static void accesses(void *state, const struct qemu_pmu_access *a, size_t n,
                     struct qemu_pmu_counts *counts)
{
    for (uint64_t *lines = state; n--; a++) {
        uint64_t line = a->address / 64, *slot = &lines[line % 64];

        if (a->kind != QEMU_PMU_FETCH) {
            int tier = *slot == line ? QEMU_PMU_L1 : QEMU_PMU_MEMORY;

            counts->at[a->level][QEMU_PMU_ACCESS(a->kind, tier)]++;
            *slot = line;
        }
    }
}

QEMU_PLUGIN_EXPORT int qemu_plugin_install(qemu_plugin_id_t id,
        const qemu_info_t *info, int argc, char **argv)
{
    return !qemu_plugin_register_pmu_model(&(struct qemu_pmu_model) {
        .version = QEMU_PMU_VERSION,
        .events = 0xff << QEMU_PMU_ACCESS(QEMU_PMU_LOAD, QEMU_PMU_L1),
        .create = create, .destroy = g_free, .accesses = accesses,
    });
}
