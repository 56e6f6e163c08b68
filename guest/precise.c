/*
 * Decide which of x86's precise events go to IBS, and make those work there
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * perf's default event asks for the greatest precision there is: it tries each
 * level from 3 down. IBS would take it at 2, but has one counter, joins no
 * group and rounds each period. The core's PMU has no skid here, so the event
 * is left to that. IBS gets those that ask for level 1 or 2 outright.
 */

#include <linux/audit.h>
#include <linux/perf_event.h>
#include <unistd.h>

#include "guest/init.h"

#define GREATEST_PRECISION 3
#define SOFTWARE_FILTER 1

/* The last level that a thread was refused, on its way down */
typedef struct Descent {
    pid_t thread;
    uint64_t address;
    unsigned level;
} Descent;

static bool is_precise_on_core(const struct perf_event_attr *attr)
{
    return calls_own_arch() == AUDIT_ARCH_X86_64 && attr->precise_ip &&
           (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_RAW);
}

bool precise_is_refused(const struct seccomp_notif *call,
                        const struct perf_event_attr *attr)
{
    static Descent descents[64];
    Descent *last = &descents[call->pid % ARRAY_SIZE(descents)];
    Descent now = { call->pid, call->data.args[0], attr->precise_ip };
    bool descends = last->thread == now.thread &&
                    last->address == now.address &&
                    last->level == now.level + 1;

    if (!is_precise_on_core(attr)) {
        return false;
    }
    *last = descends || now.level == GREATEST_PRECISION ? now : (Descent) { 0 };
    return descends;
}

/* IBS samples at every privilege level, and the driver filters if asked to. */
bool precise_add_filter(struct perf_event_attr *attr)
{
    if ((attr->exclude_kernel || attr->exclude_user) &&
        attr->size >= PERF_ATTR_SIZE_VER1 &&
        (is_precise_on_core(attr) ? attr->precise_ip < GREATEST_PRECISION :
         (attr->sample_type & PERF_SAMPLE_DATA_SRC) &&
         perf_is_type_of(attr->type, "ibs_op")) &&
        !access(PERF_PMUS "/ibs_op/format/swfilt", F_OK)) {
        attr->config2 |= SOFTWARE_FILTER;
        return true;
    }
    return false;
}
