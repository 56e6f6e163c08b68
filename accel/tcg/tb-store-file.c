/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Read and write one file of the store of translations.
 *
 * It has a header, the records in order of first use, and a hash table. The
 * file is a cache: what is missing or damaged is translated again.
 */

#include "qemu/osdep.h"
#include "qemu/bswap.h"
#include "qemu/host-utils.h"
#include "qemu/madvise.h"
#include "qemu/units.h"
#include "qemu/xxhash.h"
#include "system/system.h"
#include "tb-store-file.h"

/* This bounds the time that any guest can cost. */
#define MAX_PROBES 32

/*
 * Translating a block takes about as long as writing this many. The file is
 * written only if the new blocks repay that.
 */
#define WRITES_PER_TRANSLATION 64

typedef struct Header {
    uint64_t identity;
    uint32_t table_offset;
    uint32_t count;
    uint64_t last_number;
} Header;

typedef struct Slot {
    uint32_t hash;
    uint32_t offset;    /* 0 if it is free */
} Slot;

struct StoreFile {
    char *path;
    size_t max_bytes;
    Notifier at_exit;

    Header old;
    const char *old_bytes;
    const Slot *old_table;
    size_t old_slots;
    size_t found;

    GMutex lock;        /* for the rest */
    GByteArray *added;
    size_t added_count;
    uint32_t last_number;
    bool is_full;
};

static uint64_t checksum(const StoreRecord *record)
{
    uint64_t sum = 0;

    for (size_t at = sizeof(sum); at < record->bytes; at += sizeof(sum)) {
        sum = XXH64_round(sum, ldq_he_p((const char *)record + at));
    }
    return ~sum;
}

/* Returns the record at @offset, or NULL unless it is whole. */
static const StoreRecord *old_record(const StoreFile *file, size_t offset)
{
    const StoreRecord *record = (const StoreRecord *)(file->old_bytes + offset);

    return QEMU_IS_ALIGNED(offset, sizeof(uint64_t)) &&
           offset + sizeof(*record) <= file->old.table_offset &&
           record->bytes >= sizeof(*record) &&
           offset + record->bytes <= file->old.table_offset &&
           record->checksum == checksum(record) ? record : NULL;
}

const StoreRecord *store_file_next(StoreFile *file, uint32_t hash,
                                   unsigned *probe)
{
    while (*probe < MIN(MAX_PROBES, file->old_slots)) {
        Slot slot = file->old_table[(hash + *probe) & (file->old_slots - 1)];
        const StoreRecord *record;

        if (!slot.offset) {
            break;
        }
        ++*probe;
        record = slot.hash == hash ? old_record(file, slot.offset) : NULL;
        if (record) {
            qatomic_inc(&file->found);
            return record;
        }
    }
    return NULL;
}

bool store_file_is_empty(const StoreFile *file)
{
    return !file->old_slots;
}

uint32_t store_file_last_number(const StoreFile *file)
{
    return file->old.last_number;
}

bool store_file_is_full(const StoreFile *file)
{
    return qatomic_read(&file->is_full);
}

void store_file_add(StoreFile *file, StoreRecord *record, uint32_t number)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&file->lock);

    record->checksum = checksum(record);
    g_byte_array_append(file->added, (uint8_t *)record, record->bytes);
    file->added_count++;
    file->last_number = MAX(file->last_number, number);
    qatomic_set(&file->is_full,
                file->old.table_offset + file->added->len >= file->max_bytes);
}

/* Returns false if no slot is free within MAX_PROBES of the hash. */
static bool insert_slot(Slot *table, size_t slots, Slot slot)
{
    for (uint32_t i = 0; i < MAX_PROBES; i++) {
        Slot *place = &table[(slot.hash + i) & (slots - 1)];

        if (!place->offset) {
            *place = slot;
            return true;
        }
    }
    return false;
}

/* Index the old and the added records. Returns how many found a slot. */
static uint32_t fill_table(const StoreFile *file, Slot *table, size_t slots)
{
    const StoreRecord *record;
    uint32_t count = 0;

    for (size_t i = 0; i < file->old_slots; i++) {
        count += file->old_table[i].offset &&
                 insert_slot(table, slots, file->old_table[i]);
    }
    for (size_t at = 0; at < file->added->len; at += record->bytes) {
        record = (const StoreRecord *)(file->added->data + at);
        count += insert_slot(table, slots, (Slot) {
            record->hash, file->old.table_offset + at
        });
    }
    return count;
}

static bool write_all(int fd, const void *bytes, size_t size)
{
    return qemu_write_full(fd, bytes, size) == size;
}

/* Write in pieces and drop each, so that the whole file is never resident. */
static bool write_old_records(const StoreFile *file, int fd)
{
    size_t size = file->old.table_offset;

    for (size_t at = sizeof(Header), end; at < size; at = end) {
        end = MIN(ROUND_UP(at + 1, MiB), size);
        if (!write_all(fd, file->old_bytes + at, end - at)) {
            return false;
        }
        qemu_madvise((void *)file->old_bytes, end, QEMU_MADV_DONTNEED);
    }
    return true;
}

/* Other processes may have the old file mapped, so rename a new one over it. */
static void rewrite(const StoreFile *file)
{
    size_t slots = pow2ceil(2 * (file->old.count + file->added_count));
    g_autofree char *temporary = g_strconcat(file->path, ".XXXXXX", NULL);
    g_autofree Slot *table = g_new0(Slot, slots);
    Header header = {
        file->old.identity, file->old.table_offset + file->added->len,
        fill_table(file, table, slots), file->last_number,
    };
    int fd = g_mkstemp(temporary);
    bool is_written;

    if (fd < 0) {
        return;
    }
#ifdef SIGXFSZ
    /*
     * A limit on file size must not kill QEMU before its other exit notifiers.
     */
    signal(SIGXFSZ, SIG_IGN);
#endif
    is_written = write_all(fd, &header, sizeof(header)) &&
                 write_old_records(file, fd) &&
                 write_all(fd, file->added->data, file->added->len) &&
                 write_all(fd, table, slots * sizeof(*table));
    if (close(fd) || !is_written || rename(temporary, file->path)) {
        unlink(temporary);
    }
}

static void save(Notifier *notifier, void *data)
{
    StoreFile *file = container_of(notifier, StoreFile, at_exit);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&file->lock);

    if (file->is_full && qatomic_read(&file->found) < file->old.count / 8) {
        /* It is full of code that no longer runs. */
        unlink(file->path);
    } else if (file->added_count > file->old.count / WRITES_PER_TRANSLATION) {
        rewrite(file);
    }
}

static void load(StoreFile *file)
{
    GMappedFile *mapped = g_mapped_file_new(file->path, false, NULL);
    size_t size = mapped ? g_mapped_file_get_length(mapped) : 0;
    const Header *header = size < sizeof(*header) ? NULL :
                           (Header *)g_mapped_file_get_contents(mapped);

    if (header && header->identity == file->old.identity &&
        header->table_offset >= sizeof(*header) &&
        header->table_offset < size &&
        QEMU_IS_ALIGNED(header->table_offset, sizeof(uint64_t))) {
        file->old = *header;
        file->old_bytes = (const char *)header;
        file->old_table = (const Slot *)(file->old_bytes +
                                         header->table_offset);
        file->old_slots = pow2floor((size - header->table_offset) /
                                    sizeof(Slot));
        file->old.count = MIN(header->count, file->old_slots);
        file->last_number = header->last_number;
        file->is_full = header->table_offset >= file->max_bytes;
    }
}

StoreFile *store_file_open(const char *path, uint64_t identity,
                           size_t max_bytes)
{
    StoreFile *file = g_new0(StoreFile, 1);

    file->path = g_strdup(path);
    file->max_bytes = max_bytes;
    file->old = (Header) { identity, sizeof(Header) };
    file->added = g_byte_array_new();
    load(file);
    file->at_exit.notify = save;
    qemu_add_exit_notifier(&file->at_exit);
    return file;
}
