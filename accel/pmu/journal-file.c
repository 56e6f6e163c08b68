/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Write the journal's chunks, among them what the guest's kernel puts in rings.
 */

#include "qemu/osdep.h"
#include "journal.h"

typedef struct Ring {
    uint16_t cpu;
    const uint64_t *head;
    uint64_t tail;
    const char **pages;
    size_t page_size, size;
    QSLIST_ENTRY(Ring) next;
} Ring;

FILE *pmu_journal_file;
bool pmu_journal_has_calls;

static GMutex lock;
static QSLIST_HEAD(, Ring) rings;

/* An error stays with the file, for the end. */
static void write_header(int cpu, int type, size_t size)
{
    JournalChunk chunk = { type, cpu, size };

    fwrite(&chunk, sizeof(chunk), 1, pmu_journal_file);
}

void journal_write(const PMUEngine *e, int type, const void *payload,
                   size_t size)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    write_header(e->cpu->cpu_index, type, size);
    fwrite(payload, 1, size, pmu_journal_file);
}

void journal_follow_ring(const PMUEngine *e, const uint64_t *head,
                         const char **pages, size_t page_size, size_t size)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    Ring *ring;

    /* The first stays, so that a program can't take its place. */
    QSLIST_FOREACH(ring, &rings, next) {
        if (ring->cpu == e->cpu->cpu_index) {
            return;
        }
    }
    ring = g_new(Ring, 1);
    *ring = (Ring) { e->cpu->cpu_index, head, 0, NULL, page_size, size };
    ring->pages = g_memdup2(pages, size / page_size * sizeof(*pages));
    QSLIST_INSERT_HEAD(&rings, ring, next);
}

static void relay(Ring *ring)
{
    uint64_t head = le64_to_cpu(qatomic_read_u64(ring->head));

    if (head == ring->tail) {
        return;
    }
    /* The kernel wrote the records before the head. */
    smp_rmb();
    if (head - ring->tail > ring->size) {
        ring->tail = head;
    }
    write_header(ring->cpu, JOURNAL_RING, head - ring->tail);
    while (ring->tail != head) {
        size_t at = ring->tail % ring->size, offset = at % ring->page_size;
        size_t length = MIN(head - ring->tail, ring->page_size - offset);

        fwrite(ring->pages[at / ring->page_size] + offset, 1, length,
               pmu_journal_file);
        ring->tail += length;
    }
}

void journal_relay_rings(void)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    Ring *ring;

    QSLIST_FOREACH(ring, &rings, next) {
        relay(ring);
    }
}
