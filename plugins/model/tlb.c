/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A CPU's TLBs: the slow path for when a hint fails, and flushes */

#include "tlb.h"

/* No page is so small that its number reaches these bits of a key. */
#define SIZE_SHIFT 56

static const Entry empty = { .low_mask = 1 };

static void init_first(FirstTlb *first, Geometry g)
{
    first->set_mask = g.size / g.ways - 1;
    first->ways = g.ways;
    first->entries = g_new(Entry, g.size);
    for (size_t i = 0; i < g.size; i++) {
        first->entries[i] = empty;
    }
    for (int i = 0; i < HINTS; i++) {
        first->hints[i] = first->entries;
    }
}

void tlb_init(Tlb *tlb, const Config *config)
{
    tlb->page = block_shape(config->page_bytes, PAGE_HINT_SHIFT);
    tlb->has_one_size = config->has_one_page_size;
    tlb->sizes_held = 0;
    init_first(&tlb->first[DATA], config->dtlb);
    init_first(&tlb->first[CODE], config->itlb);
    cache_init(&tlb->second, config->l2tlb.size / config->l2tlb.ways,
               config->l2tlb.ways, POLICY_LRU);
}

void tlb_destroy(Tlb *tlb)
{
    for (int side = 0; side < SIDES; side++) {
        g_free(tlb->first[side].entries);
    }
    cache_destroy(&tlb->second);
}

static uint64_t key_of(uint64_t page, uint64_t bits)
{
    return page | bits << SIZE_SHIFT;
}

TlbResult tlb_search(Tlb *tlb, int side, uint64_t address, unsigned page_bits,
                     uint64_t now)
{
    unsigned bits = tlb_entry_bits(tlb, page_bits);
    uint64_t low_mask = (1ull << bits) - 1, page = address >> bits;
    FirstTlb *first = &tlb->first[side];
    Entry *set = first->entries + (page & first->set_mask) * first->ways;
    Entry *oldest = set, **hint = &first->hints[tlb_hint(tlb, address)];

    for (Entry *entry = set; entry < set + first->ways; entry++) {
        if (G_UNLIKELY(entry->tag == (address | low_mask) &&
                       entry->low_mask == low_mask)) {
            entry->last_use = now;
            *hint = entry;
            return TLB_HIT;
        }
        oldest = entry->last_use < oldest->last_use ? entry : oldest;
    }
    *oldest = (Entry) { address | low_mask, low_mask, now };
    *hint = oldest;
    tlb->sizes_held |= 1u << bits;
    return cache_access_lru(&tlb->second, key_of(page, bits)) ? TLB_REFILL
                                                              : TLB_WALK;
}

static void flush_first(FirstTlb *tlb, uint64_t first, uint64_t last)
{
    Entry *end = tlb->entries + (size_t)(tlb->set_mask + 1) * tlb->ways;

    for (Entry *e = tlb->entries; e < end; e++) {
        if ((e->tag & ~e->low_mask) <= last && e->tag >= first) {
            *e = empty;
        }
    }
}

void tlb_flush(Tlb *tlb, uint64_t first, uint64_t last)
{
    for (int side = 0; side < SIDES; side++) {
        flush_first(&tlb->first[side], first, last);
    }
    if (last - first == UINT64_MAX) {
        cache_clear(&tlb->second);
        tlb->sizes_held = 0;
    }
    for (uint32_t sizes = tlb->sizes_held; sizes; sizes &= sizes - 1) {
        unsigned bits = __builtin_ctz(sizes);

        cache_remove(&tlb->second, key_of(first >> bits, bits),
                     key_of(last >> bits, bits));
    }
}
