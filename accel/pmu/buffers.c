/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The logs' buffers. A full access log is exchanged for another while the
 * model's queue has yet to read it.
 */

#include "qemu/osdep.h"
#include "qemu/memalign.h"
#include "internal.h"

/* This bounds how far a vCPU runs ahead of the model. */
#define MAX_RETIRED 128

static struct {
    void *buffer;
    size_t ticket;
} retired[MAX_RETIRED];
static size_t oldest, count;

void *pmu_log_new_buffer(void)
{
    return qemu_memalign(2 * PMU_LOG_BYTES, 2 * PMU_LOG_BYTES);
}

void *pmu_log_exchange_buffer(void *full)
{
    size_t newest = (oldest + count) % MAX_RETIRED;
    void *empty;

    if (count == MAX_RETIRED ||
        (count && pmu_queue_is_past(retired[oldest].ticket))) {
        pmu_queue_wait(retired[oldest].ticket);
        empty = retired[oldest].buffer;
        oldest = (oldest + 1) % MAX_RETIRED;
    } else {
        empty = pmu_log_new_buffer();
        count++;
    }
    retired[newest].buffer = full;
    retired[newest].ticket = pmu_queue_ticket();
    return empty;
}
