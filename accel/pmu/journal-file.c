/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Write the journal's chunks, among them what the guest's kernel puts in rings.
 */

#include "qemu/osdep.h"
#include "journal.h"

/*
 * A pipe keeps the pages that it is lent until they have been read. So every
 * byte of the buffer is used in turn, however often it is flushed: by the time
 * one is used again, a pipe of half that size has let go of it.
 */
#define BUFFER_BYTES (2 * MiB)
#define PIECE_BYTES (256 * KiB)

typedef struct Ring {
    uint16_t cpu;
    const uint64_t *head;
    uint64_t tail;
    const char **pages;
    size_t page_size, size;
    QSLIST_ENTRY(Ring) next;
} Ring;

int pmu_journal_fd = -1;
bool pmu_journal_has_calls;

static GMutex lock;
static QSLIST_HEAD(, Ring) rings;

static char buffer[BUFFER_BYTES] QEMU_ALIGNED(4 * KiB);
static size_t sent, filled;
static int first_error;

/* Lending the pages to a pipe takes a tenth off a run without the model. */
static ssize_t send_some(void *bytes, size_t size)
{
#ifdef CONFIG_LINUX
    unsigned capacity = fcntl(pmu_journal_fd, F_GETPIPE_SZ);

    if (capacity <= BUFFER_BYTES / 2) {
        return vmsplice(pmu_journal_fd, &(struct iovec) { bytes, size }, 1, 0);
    }
#endif
    return write(pmu_journal_fd, bytes, size);
}

static void send_filled(void)
{
    while (sent < filled && !first_error) {
        ssize_t length = RETRY_ON_EINTR(send_some(buffer + sent,
                                                  filled - sent));

        first_error = length < 0 ? errno : 0;
        sent += length;
    }
    sent = filled %= BUFFER_BYTES;
}

static void append(const char *bytes, size_t size)
{
    for (size_t length; size; bytes += length, size -= length) {
        length = MIN(size, PIECE_BYTES - filled % PIECE_BYTES);
        memcpy(buffer + filled, bytes, length);
        filled += length;
        if (filled % PIECE_BYTES == 0) {
            send_filled();
        }
    }
}

bool journal_flush_file(void)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    send_filled();
    errno = first_error;
    return !first_error;
}

static void write_header(int cpu, int type, size_t size)
{
    JournalChunk chunk = { type, cpu, size };

    append((char *)&chunk, sizeof(chunk));
}

void journal_write(const PMUEngine *e, int type, const void *payload,
                   size_t size)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    write_header(e->cpu->cpu_index, type, size);
    append(payload, size);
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

        append(ring->pages[at / ring->page_size] + offset, length);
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
