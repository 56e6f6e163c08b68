/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Write the journal's chunks to its file, among them the records that the
 * guest's kernel puts in perf rings.
 */

#include "qemu/osdep.h"
#include "internal.h"

/*
 * vmsplice() lends pages to a pipe until they have been read. So the buffer is
 * used as a ring, however often it is flushed: by the time a byte is used
 * again, a pipe of at most half this size has released it.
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

int journal_fd = -1;
bool journal_has_calls, journal_has_kernel;
int journal_copied_call = -1;

static GMutex lock;
static QSLIST_HEAD(, Ring) rings;

static char buffer[BUFFER_BYTES] QEMU_ALIGNED(4 * KiB);
static size_t sent, filled;
static int first_error;

/* vmsplice() saves a tenth of the time of a run without the model. */
static ssize_t send_some(void *bytes, size_t size)
{
#ifdef CONFIG_LINUX
    unsigned capacity = fcntl(journal_fd, F_GETPIPE_SZ);

    if (capacity <= BUFFER_BYTES / 2) {
        return vmsplice(journal_fd, &(struct iovec) { bytes, size }, 1, 0);
    }
#endif
    return write(journal_fd, bytes, size);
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

void journal_write(const PMUJournal *j, int type, const void *payload,
                   size_t size)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    write_header(j->cpu->cpu_index, type, size);
    append(payload, size);
}

void journal_follow_ring(const PMUJournal *j, const uint64_t *head,
                         const char **pages, size_t page_size, size_t size)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    Ring *ring;

    /* Keep each CPU's first ring, so that a program can't replace it. */
    QSLIST_FOREACH(ring, &rings, next) {
        if (ring->cpu == j->cpu->cpu_index) {
            return;
        }
    }
    ring = g_new(Ring, 1);
    *ring = (Ring) { j->cpu->cpu_index, head, 0, NULL, page_size, size };
    ring->pages = g_memdup2(pages, size / page_size * sizeof(*pages));
    QSLIST_INSERT_HEAD(&rings, ring, next);
}

static void relay_ring(Ring *ring)
{
    uint64_t head = le64_to_cpu(qatomic_read_u64(ring->head));

    if (head == ring->tail) {
        return;
    }
    /* The kernel writes the records before the head, so read them after it. */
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
        relay_ring(ring);
    }
}
