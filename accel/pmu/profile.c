/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * -accel tcg,pmu-profile=FILE: measure whatever the guest measures, in full.
 *
 * While any counter of a core's PMU runs, so does one for each event here. One
 * event that the guest's kernel attaches to a task thus yields all of them for
 * that task, however few counters the PMU has. And each block of a program
 * counts its own instructions. The journal follows the same counters.
 */

#include "qemu/osdep.h"
#include "internal.h"

/* The guest must not be able to use up the host's memory. */
#define MAX_BLOCKS (4 * MiB)

static const char *const names[JOURNAL_EVENTS] = { JOURNAL_EVENT_NAMES };

FILE *pmu_profile_file;

static GMutex blocks_lock;
static GPtrArray *blocks;

static void profile_follow_guest(Notifier *notifier, void *data)
{
    PMUProfile *profile = container_of(notifier, PMUProfile, listener);
    const PMUCounter *toggled = data;
    unsigned user = toggled->engine->target->user_levels;

    profile->guest_counters += pmu_counter_running(toggled) ? 1 : -1;
    for (int i = 0; i < JOURNAL_EVENTS; i++) {
        uint64_t sources = profile->guest_counters ? pmu_profile_sources[i] : 0;

        pmu_counter_select(&profile->user[i], sources, user);
        pmu_counter_select(&profile->kernel[i], sources,
                           PMU_ALL_LEVELS & ~user);
    }
    if (toggled->engine->journal) {
        pmu_journal_follow(toggled->engine, profile->guest_counters);
    }
}

void pmu_profile_init(PMUEngine *e)
{
    if (!pmu_profile_file && pmu_journal_fd < 0) {
        return;
    }
    e->profile = g_new0(PMUProfile, 1);
    e->profile->listener.notify = profile_follow_guest;
    notifier_list_add(&e->core_counter_toggled, &e->profile->listener);
    for (int i = 0; i < JOURNAL_EVENTS; i++) {
        pmu_counter_init(&e->profile->user[i], e->cpu, NULL, NULL);
        pmu_counter_init(&e->profile->kernel[i], e->cpu, NULL, NULL);
    }
    if (!blocks) {
        blocks = g_ptr_array_new();
    }
}

PMUBlock *pmu_profile_new_block(const PMUEngine *e, unsigned level)
{
    g_autoptr(GMutexLocker) locker = NULL;
    PMUBlock *block;

    if (!pmu_profile_file || !(e->target->user_levels & BIT(level))) {
        return NULL;
    }
    locker = g_mutex_locker_new(&blocks_lock);
    if (blocks->len == MAX_BLOCKS) {
        return NULL;
    }
    block = g_new0(PMUBlock, 1);
    g_ptr_array_add(blocks, block);
    return block;
}

static void write_event(int i)
{
    uint64_t user = 0, kernel = 0;
    CPUState *cpu;

    CPU_FOREACH(cpu) {
        if (cpu->pmu.engine) {
            user += pmu_counter_read(&cpu->pmu.engine->profile->user[i]);
            kernel += pmu_counter_read(&cpu->pmu.engine->profile->kernel[i]);
        }
    }
    fprintf(pmu_profile_file, "event %s %" PRIu64 " %" PRIu64 "\n",
            names[i], user, kernel);
}

static void write_block(const PMUBlock *block)
{
    char code[2 * sizeof(block->code) + 1] = "";

    for (int i = 0; i < block->code_size; i++) {
        code[2 * i] = "0123456789abcdef"[block->code[i] >> 4];
        code[2 * i + 1] = "0123456789abcdef"[block->code[i] & 15];
    }
    fprintf(pmu_profile_file, "block %" PRIx64 " %" PRIu64 " %s\n",
            block->address, block->instructions, code);
}

bool pmu_profile_write(void)
{
    for (int i = 0; i < JOURNAL_EVENTS; i++) {
        if (pmu_available(pmu_profile_sources[i])) {
            write_event(i);
        }
    }
    for (unsigned i = 0; blocks && i < blocks->len; i++) {
        const PMUBlock *block = g_ptr_array_index(blocks, i);

        if (block->instructions && block->code_size) {
            write_block(block);
        }
    }
    fputs("end\n", pmu_profile_file);
    return !fflush(pmu_profile_file) && !ferror(pmu_profile_file);
}
