/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One file of the store of translations: records that are found by a hash.
 */

#ifndef ACCEL_TCG_TB_STORE_FILE_H
#define ACCEL_TCG_TB_STORE_FILE_H

typedef struct StoreFile StoreFile;

/* The start of each record. */
typedef struct StoreRecord {
    uint64_t checksum;
    uint32_t bytes;     /* of the whole record, and a multiple of eight */
    uint32_t hash;
} StoreRecord;

/*
 * A file that is missing, or was written with another @identity, opens empty.
 * It is saved as QEMU exits, and grows to about @max_bytes.
 */
StoreFile *store_file_open(const char *path, uint64_t identity,
                           size_t max_bytes);
bool store_file_is_empty(const StoreFile *file);

/* The highest number that any of the file's records was added with. */
uint32_t store_file_last_number(const StoreFile *file);

/*
 * Returns the next undamaged record that has @hash, or NULL. *@probe starts at
 * 0. The records that this process has added are not found.
 */
const StoreRecord *store_file_next(StoreFile *file, uint32_t hash,
                                   unsigned *probe);

bool store_file_is_full(const StoreFile *file);
/* Sets @record's checksum, and copies it. */
void store_file_add(StoreFile *file, StoreRecord *record, uint32_t number);

#endif
