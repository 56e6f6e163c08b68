/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Find the block that a return, or a branch to another page, leads to.
 *
 * TCG spends more on that than the engine does on counting, mostly to work out
 * CPU state that a near branch can't have changed. Saving that pays for it.
 */

#include "qemu/osdep.h"
#include "accel/tcg/tb-hash.h"
#include "exec/helper-proto-common.h"

static inline const TranslationBlock *probe(CPUState *cpu, unsigned slot,
                                            vaddr pc, uint32_t flags,
                                            uint64_t cs_base)
{
    CPUJumpCache *cache = cpu->tb_jmp_cache;
    const TranslationBlock *tb = qatomic_read(&cache->array[slot].tb);

    return likely(tb && cache->array[slot].pc == pc && tb->flags == flags &&
                  tb_cflags(tb) == cpu->tcg_cflags && tb->cs_base == cs_base)
           ? tb : NULL;
}

/*
 * The neighbouring slot serves as a second way. It belongs to the same page, so
 * a TLB flush clears it, and an invalid block never has the flags that we want.
 */
static __attribute__((noinline)) const void *
lookup_elsewhere(CPUArchState *env, vaddr pc, uint32_t flags, uint64_t cs_base,
                 unsigned slot)
{
    CPUState *cpu = env_cpu(env);
    CPUJumpCache *cache = cpu->tb_jmp_cache;
    const TranslationBlock *tb = probe(cpu, slot ^ 1, pc, flags, cs_base);
    TranslationBlock *evicted = qatomic_read(&cache->array[slot].tb);

    if (tb) {
        return tb->tc.ptr;
    }
    if (evicted) {
        cache->array[slot ^ 1].pc = cache->array[slot].pc;
        qatomic_set(&cache->array[slot ^ 1].tb, evicted);
    }
    return helper_lookup_tb_ptr(env);
}

const void *HELPER(pmu_lookup_near)(CPUArchState *env, uint64_t pc,
                                    uint32_t flags, uint64_t cs_base)
{
    CPUState *cpu = env_cpu(env);
    unsigned slot = tb_jmp_cache_hash_func(pc);
    const TranslationBlock *tb;

    if (unlikely(!QTAILQ_EMPTY(&cpu->breakpoints))) {
        return helper_lookup_tb_ptr(env);
    }
    tb = probe(cpu, slot, pc, flags, cs_base);
    return tb ? tb->tc.ptr : lookup_elsewhere(env, pc, flags, cs_base, slot);
}
