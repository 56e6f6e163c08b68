/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The codes that Linux gives perf's generic events, for warnings. Only events
 * that need a model are here, since the others always count.
 */

#include "qemu/osdep.h"
#include "internal.h"

static const struct {
    const char *name;
    /* The unit mask, then the event. 0 if those chips have no such event. */
    uint16_t since_zen, before_zen;
} names[] = {
    { "branch-misses",              0x00c3, 0x00c3 },
    { "cache-references",           0xff60, 0x077d },
    { "cache-misses",               0x0964, 0x077e },
    { "L1-dcache-loads",            0x0040, 0x0040 },
    { "L1-dcache-load-misses",      0xc860, 0x0141 },
    { "L1-dcache-prefetches",       0xff5a, 0x0267 },
    { "L1-dcache-prefetch-misses",  0,      0x0167 },
    { "L1-icache-loads",            0x0080, 0x0080 },
    { "L1-icache-load-misses",      0x0081, 0x0081 },
    { "L1-icache-prefetches",       0,      0x014b },
    { "LLC-loads",                  0,      0x037d },
    { "LLC-load-misses",            0,      0x037e },
    { "LLC-stores",                 0,      0x017f },
    { "dTLB-loads",                 0xff45, 0 },
    { "dTLB-load-misses",           0xf045, 0x0746 },
    { "iTLB-loads",                 0x0084, 0 },
    { "iTLB-load-misses",           0xff85, 0x0385 },
    { "node-loads",                 0,      0xb8e9 },
};

const char *amd_pmu_event_name(uint64_t raw_event, bool is_zen)
{
    for (int i = 0; i < ARRAY_SIZE(names); i++) {
        uint16_t code = is_zen ? names[i].since_zen : names[i].before_zen;

        if (code && code == raw_event) {
            return names[i].name;
        }
    }
    return NULL;
}
