/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reuse a translation when overwritten code comes back.
 *
 * A block that is overwritten stays in the code buffer until the next flush. On
 * a page whose code changes, each thread remembers the bytes of a few short
 * blocks, and uses such a block again when the same bytes come back.
 */

#include "qemu/osdep.h"
#include "exec/exec-all.h"
#include "qemu/xxhash.h"
#include "tb-context.h"
#include "tb-revival.h"

#define SLOTS       1024
#define MAX_BYTES   64

typedef struct Slot {
    TranslationBlock *tb;
    vaddr pc;
    unsigned flush_count;
    uint8_t bytes[MAX_BYTES];
} Slot;

static __thread Slot *slots;

/* Before translation a block's length is unknown, so hash its first bytes. */
static Slot *slot_of(const TranslationBlock *tb, vaddr pc, const void *source)
{
    uint64_t head = 0;

    memcpy(&head, source, MIN(sizeof(head), -(pc | TARGET_PAGE_MASK)));
    slots = slots ?: g_new0(Slot, SLOTS);
    return &slots[qemu_xxhash6(tb_page_addr0(tb), head, tb->flags,
                               tb_cflags(tb) & ~CF_INVALID) % SLOTS];
}

void tb_remember(TranslationBlock *tb, vaddr pc, const void *source)
{
    if (tb->size <= MAX_BYTES && tb_page_addr1(tb) == -1) {
        Slot *slot = slot_of(tb, pc, source);

        *slot = (Slot) { tb, pc, tb_ctx.tb_flush_count };
        memcpy(slot->bytes, source, tb->size);
    }
}

/* Whether the slot has a block, and no flush has freed it since. */
static bool slot_is_live(const Slot *slot)
{
    return slot->tb && slot->flush_count == tb_ctx.tb_flush_count;
}

/* Whether @tb differs from @wanted only in having been invalidated. */
static bool is_invalidated_twin(const TranslationBlock *tb,
                                const TranslationBlock *wanted)
{
    return tb_page_addr0(tb) == tb_page_addr0(wanted) &&
           tb_cflags(tb) == (wanted->cflags | CF_INVALID) &&
           tb->flags == wanted->flags && tb->cs_base == wanted->cs_base;
}

TranslationBlock *tb_revive(const TranslationBlock *wanted, vaddr pc,
                            const void *source)
{
    const Slot *slot = slot_of(wanted, pc, source);
    TranslationBlock *tb = slot->tb;

    if (!slot_is_live(slot) || slot->pc != pc ||
        !is_invalidated_twin(tb, wanted) ||
        memcmp(slot->bytes, source, tb->size)) {
        return NULL;
    }
    return tb_relink(tb) ? tb : NULL;
}
