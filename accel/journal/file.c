/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Write the journal's chunks to its file, among them the records that the
 * guest's kernel puts in perf rings.
 */

#include "qemu/osdep.h"
#include "internal.h"

/*
 * Chunks collect in a ring of pieces, which the model's queue sends in turn.
 * vmsplice() lends pages to a pipe until they have been read. So a piece is
 * used again only after more bytes than the pipe holds have followed it.
 */
#define PIECES          16
#define PIECE_BYTES     (256 * KiB)
#define MAX_PIPE_BYTES  (1 * MiB)
#define LENT_PIECES     (MAX_PIPE_BYTES / PIECE_BYTES + 1)
#define MAX_CHUNK_BYTES (JOURNAL_MAX_DATA + 4 * KiB)

typedef struct Piece {
    char bytes[PIECE_BYTES + MAX_CHUNK_BYTES] QEMU_ALIGNED(4 * KiB);
    size_t ticket;      /* for its sending */
} Piece;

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

static Piece pieces[PIECES];
static size_t current, sent, filled;

/* These two belong to the model's queue. */
static GByteArray *ahead;
static int first_error;

/* vmsplice() saves a tenth of the time of a run without the model. */
static ssize_t lend(int fd, const void *bytes, size_t size)
{
#ifdef CONFIG_LINUX
    if ((unsigned)fcntl(fd, F_GETPIPE_SZ) <= MAX_PIPE_BYTES) {
        return vmsplice(fd, &(struct iovec) { (void *)bytes, size }, 1, 0);
    }
#endif
    return write(fd, bytes, size);
}

static void send_all(typeof(lend) *send_some, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size && !first_error;) {
        ssize_t length = RETRY_ON_EINTR(send_some(journal_fd, bytes + done,
                                                  size - done));

        first_error = length < 0 ? errno : 0;
        done += length;
    }
}

static void send_chunks(void *bytes, uint64_t size, uint64_t unused)
{
    if (ahead) {
        send_all(write, (char *)ahead->data, ahead->len);
        g_byte_array_set_size(ahead, 0);
    }
    send_all(lend, bytes, size);
}

static void send_filled(void)
{
    pmu_queue_follow(send_chunks, pieces[current].bytes + sent, filled - sent,
                     0);
    sent = filled;
}

/* Returns where the chunk's payload goes. */
static char *begin_chunk(int cpu, int type, size_t size)
{
    JournalChunk header = { type, cpu, size };
    char *chunk;

    if (filled >= PIECE_BYTES) {
        send_filled();
        pieces[current].ticket = pmu_queue_ticket();
        current = (current + 1) % PIECES;
        pmu_queue_wait(pieces[(current + LENT_PIECES) % PIECES].ticket);
        sent = filled = 0;
    }
    assert(sizeof(header) + size <= MAX_CHUNK_BYTES);
    chunk = memcpy(pieces[current].bytes + filled, &header, sizeof(header));
    filled += sizeof(header) + size;
    return chunk + sizeof(header);
}

bool journal_flush_file(void)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    send_filled();
    pmu_queue_finish();
    errno = first_error;
    return !first_error;
}

void journal_write(const PMUJournal *j, int type, const void *payload,
                   size_t size)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    memcpy(begin_chunk(j->cpu->cpu_index, type, size), payload, size);
}

void journal_write_unfinished(PMUJournal *j, int type, const void *payload,
                              size_t size, PMUJobFn *finish)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    char *copy = begin_chunk(j->cpu->cpu_index, type, size);

    pmu_queue_follow(finish, j, (uintptr_t)memcpy(copy, payload, size), 0);
}

void journal_write_ahead(const PMUJournal *j, int type, const void *payload,
                         size_t size)
{
    JournalChunk header = { type, j->cpu->cpu_index, size };

    ahead = ahead ?: g_byte_array_new();
    g_byte_array_append(ahead, (uint8_t *)&header, sizeof(header));
    g_byte_array_append(ahead, payload, size);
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
    char *copy;

    if (head == ring->tail) {
        return;
    }
    /* The kernel writes the records before the head, so read them after it. */
    smp_rmb();
    if (head - ring->tail > ring->size) {
        ring->tail = head;
    }
    copy = begin_chunk(ring->cpu, JOURNAL_RING, head - ring->tail);
    while (ring->tail != head) {
        size_t at = ring->tail % ring->size, offset = at % ring->page_size;
        size_t length = MIN(head - ring->tail, ring->page_size - offset);

        memcpy(copy, ring->pages[at / ring->page_size] + offset, length);
        copy += length;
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
