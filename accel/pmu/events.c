/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which events this machine can count, and a warning for each that the guest
 * enables in vain, so that a zero isn't taken for a measurement.
 */

#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "qemu/lockable.h"
#include "qemu/log.h"
#include "internal.h"

/* The guest must not be able to fill the host's log. */
#define MAX_WARNINGS 32

uint64_t pmu_available(uint64_t sources)
{
    uint64_t unseen = pmu_model.flush ? 0 : BIT(PMU_SRC_TLB_FLUSH);

    return sources & ((MAKE_64BIT_MASK(0, PMU_EXACT_SOURCES) & ~unseen) |
                      (uint64_t)pmu_model.events << PMU_SRC_MODELLED);
}

unsigned pmu_stall_cycles(PMUSource source)
{
    return pmu_available(PMU_EVENT_STALLS)
           ? pmu_model.penalty[source - PMU_SRC_MODELLED] : 0;
}

bool pmu_can_count(uint64_t sources)
{
    return pmu_available(sources) ||
           (sources && !(sources & ~PMU_EVENT_STALLS));
}

static const char *reason_for_zero(uint64_t sources)
{
    if (!sources) {
        return "is not modelled";
    }
    return pmu_model.events ? "is not in the model that is loaded"
                            : "needs a model (perfvm --model on)";
}

static void warn_once(uint64_t number, const char *name, const char *why)
{
    static GMutex lock;
    static uint64_t warned[MAX_WARNINGS];
    static unsigned count;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    for (unsigned i = 0; i < count; i++) {
        if (warned[i] == number) {
            return;
        }
    }
    if (count == MAX_WARNINGS) {
        warn_report_once("further PMU events count 0 too; only QEMU's "
                         "-d unimp lists them");
        return;
    }
    warned[count++] = number;
    warn_report("%s%sPMU event 0x%" PRIx64 " counts 0: it %s", name ?: "",
                name ? ": " : "", number, why);
}

void pmu_check_event(uint64_t number, const char *name, uint64_t sources)
{
    if (!pmu_can_count(sources)) {
        qemu_log_mask(LOG_UNIMP, "PMU event 0x%" PRIx64 " %s\n", number,
                      reason_for_zero(sources));
        warn_once(number, name, reason_for_zero(sources));
    }
}
