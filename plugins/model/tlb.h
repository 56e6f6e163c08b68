/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Each entry holds a page of any size. The first level has hints, like a
 * FirstLevel cache.
 */

#ifndef PERFVM_MODEL_TLB_H
#define PERFVM_MODEL_TLB_H

#include "config.h"
#include "first-level.h"

#define PAGE_HINT_SHIFT 12

enum { DATA, CODE, SIDES };

typedef enum TlbResult { TLB_HIT, TLB_REFILL, TLB_WALK } TlbResult;

typedef struct Entry {
    uint64_t tag;       /* the last address of its page */
    uint64_t low_mask;
    uint64_t last_use;
} Entry;

typedef struct FirstTlb {
    Entry *hints[HINTS];
    Entry *entries;
    uint32_t set_mask, ways;
} FirstTlb;

typedef struct Tlb {
    FirstTlb first[SIDES];
    Cache second;
    BlockShape page;
    bool has_one_size;
    uint32_t sizes_held;    /* bit n is set if a page of 2^n bytes is held */
} Tlb;

void tlb_init(Tlb *tlb, const Config *config);
void tlb_destroy(Tlb *tlb);

static inline size_t tlb_hint(const Tlb *tlb, uint64_t address)
{
    return address >> PAGE_HINT_SHIFT & tlb->page.hint_mask;
}

static inline bool tlb_covers(const Entry *entry, uint64_t address)
{
    return (address | entry->low_mask) == entry->tag;
}

/* The log2 of the bytes that an entry covers, for a guest page of @page_bits */
static inline unsigned tlb_entry_bits(const Tlb *tlb, unsigned page_bits)
{
    return tlb->has_one_size ? tlb->page.bits : MAX(page_bits, tlb->page.bits);
}

/* Look up an address whose hint has failed, and fill an entry on a miss. */
TlbResult tlb_search(Tlb *tlb, int side, uint64_t address, unsigned page_bits,
                     uint64_t now);

/* Remove each page that has an address from @first to @last. */
void tlb_flush(Tlb *tlb, uint64_t first, uint64_t last);

#endif
