/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Remember which RAM each of a vCPU's virtual pages maps to, for the model.
 *
 * The model asks only as a batch is delivered, when QEMU's TLB may have lost
 * the page. So while it runs, each fill of that TLB is noted here. No note has
 * to be removed: a page can't be used after a flush without another fill.
 */

#include "qemu/osdep.h"
#include "exec/target_page.h"
#include "exec/tb-flush.h"
#include "internal.h"

#define PAGE_BITS       12
#define PAGE_OFFSET     MAKE_64BIT_MASK(0, PAGE_BITS)
#define TABLE_BITS      9
#define RECENT_TABLES   256
/* These cover 32 GiB of addresses, and take 64 MiB. */
#define MAX_TABLES      (16 * KiB)

typedef struct Table {
    uint64_t number;
    /* A page's offset in RAM, ORed with log2 of its size; 0 if it isn't RAM. */
    uint64_t notes[1 << TABLE_BITS];
} Table;

struct PMUPages {
    GHashTable *tables;
    bool are_full;
    Table *recent[RECENT_TABLES];
};

void pmu_pages_free(PMUEngine *e)
{
    pmu_queue_finish();
    if (e->pages) {
        g_hash_table_destroy(e->pages->tables);
        g_clear_pointer(&e->pages, g_free);
    }
}

bool pmu_pages_are_full(const PMUEngine *e)
{
    return qatomic_read(&e->pages->are_full);
}

static inline uint64_t *find_note(PMUPages *pages, vaddr address, bool create)
{
    uint64_t number = address >> (PAGE_BITS + TABLE_BITS);
    Table **recent = &pages->recent[number % RECENT_TABLES];

    if (unlikely(!*recent || (*recent)->number != number)) {
        *recent = g_hash_table_lookup(pages->tables, &(uint64_t) { number });
    }
    if (!*recent && create) {
        *recent = g_new0(Table, 1);
        (*recent)->number = number;
        g_hash_table_insert(pages->tables, &(*recent)->number, *recent);
        qatomic_set(&pages->are_full,
                    g_hash_table_size(pages->tables) >= MAX_TABLES);
    }
    return *recent ? &(*recent)->notes[extract64(address, PAGE_BITS,
                                                 TABLE_BITS)] : NULL;
}

struct qemu_pmu_place pmu_pages_find(void *engine, uint64_t address)
{
    const uint64_t *note = find_note(((PMUEngine *)engine)->pages, address,
                                     false);
    uint64_t found = note ? *note : 0;

    return (struct qemu_pmu_place) {
        (found & ~PAGE_OFFSET) | (address & PAGE_OFFSET), found & PAGE_OFFSET
    };
}

/* Returns the last address of the entry's page, or all ones if it is empty. */
static vaddr page_of(const CPUTLBEntry *entry)
{
    return (entry->addr_read & entry->addr_write & entry->addr_code) |
           PAGE_OFFSET;
}

static unsigned page_bits_of(const PMUEngine *e, vaddr page,
                             const CPUTLBEntryFull *full)
{
    unsigned bits = e->target->page_bits ? e->target->page_bits(e->cpu, page)
                                         : full->lg_page_size;

    return MIN(MAX(bits, PAGE_BITS), QEMU_PMU_MAX_PAGE_BITS);
}

bool pmu_pages_describe(const PMUEngine *e, const CPUTLBEntry *entry,
                        const CPUTLBEntryFull *full, vaddr *page,
                        uint64_t *note)
{
    bool is_ram;

    if (page_of(entry) == UINT64_MAX) {
        return false;
    }
    *page = page_of(entry) & ~PAGE_OFFSET;
    is_ram = (uintptr_t)(entry->addend + *page);
    *note = !is_ram ? 0 : ((full->xlat_section + *page) & ~PAGE_OFFSET) |
                          page_bits_of(e, *page, full);
    return true;
}

bool pmu_pages_have_note(PMUEngine *e, vaddr page, uint64_t note)
{
    return *find_note(e->pages, page, true) == note;
}

void pmu_pages_set_note(void *engine, uint64_t page, uint64_t note)
{
    *find_note(((PMUEngine *)engine)->pages, page, true) = note;
}

static void note_entry(PMUEngine *e, const CPUTLBEntry *entry,
                       const CPUTLBEntryFull *full)
{
    uint64_t note;
    vaddr page;

    if (pmu_pages_describe(e, entry, full, &page, &note)) {
        pmu_pages_set_note(e, page, note);
    }
}

void pmu_pages_note_tlb(PMUEngine *e)
{
    const CPUTLB *tlb = &e->cpu->neg.tlb;

    pmu_pages_free(e);
    e->pages = g_new0(PMUPages, 1);
    e->pages->tables = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL,
                                             g_free);
    FOR_EACH_BIT(mode, tlb->c.dirty & ~e->target->physical_mmu_modes) {
        const CPUTLBDesc *desc = &tlb->d[mode];

        for (int i = 0; i < CPU_VTLB_SIZE; i++) {
            note_entry(e, &desc->vtable[i], &desc->vfulltlb[i]);
        }
        for (size_t i = 0; i <= tlb->f[mode].mask >> CPU_TLB_ENTRY_BITS; i++) {
            note_entry(e, &tlb->f[mode].table[i], &desc->fulltlb[i]);
        }
    }
    /*
     * A hit in the jump cache runs code without a fill, so its page would lack
     * a note.
     */
    tcg_flush_jmp_cache(e->cpu);
}

unsigned pmu_find_physical(const PMUEngine *e, vaddr address,
                           uint64_t *physical)
{
    const CPUTLB *tlb = &e->cpu->neg.tlb;

    FOR_EACH_BIT(mode, tlb->c.dirty & ~e->target->physical_mmu_modes) {
        size_t index = (address >> qemu_target_page_bits()) &
                       (tlb->f[mode].mask >> CPU_TLB_ENTRY_BITS);
        const CPUTLBEntryFull *full = &tlb->d[mode].fulltlb[index];
        vaddr page = page_of(&tlb->f[mode].table[index]);

        if (page != UINT64_MAX && page == (address | PAGE_OFFSET)) {
            *physical = (full->phys_addr & ~PAGE_OFFSET) |
                        (address & PAGE_OFFSET);
            return page_bits_of(e, address, full);
        }
    }
    return 0;
}
