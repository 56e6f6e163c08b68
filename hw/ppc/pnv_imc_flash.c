/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * PowerNV In-Memory Collection: the catalog's partition in the PNOR flash.
 *
 * The flash grows by one partition. That and the new partition table are ROMs
 * laid over the flash, so an image that the user supplied never changes.
 */

#include "qemu/osdep.h"
#include "qapi/error.h"
#include "qemu/memalign.h"
#include "system/block-backend.h"
#include "pnv_imc_internal.h"

#include <zlib.h>

#define PARTITION_NAME      "IMA_CATALOG"

/* The BMC counts the flash in 16 bits of such blocks. */
#define FLASH_BLOCK_SIZE    (4 * KiB)
#define FLASH_MAX_SIZE      (UINT16_MAX * FLASH_BLOCK_SIZE)

/* The FFS partition table. Words are big-endian, and offsets count blocks. */
#define FFS_MAGIC           0x50415254
#define FFS_VERSION         1
#define FFS_NO_PARENT       0xffffffff
#define FFS_TYPE_DATA       1

typedef struct FFSEntry {
    char name[16];
    uint32_t base;
    uint32_t blocks;
    uint32_t parent;
    uint32_t id;
    uint32_t type;
    uint32_t flags;
    uint32_t bytes_used;
    uint32_t unused[20];
    uint32_t checksum;
} FFSEntry;

typedef struct FFSTable {
    uint32_t magic;
    uint32_t version;
    uint32_t table_blocks;
    uint32_t entry_size;
    uint32_t entry_count;
    uint32_t block_size;
    uint32_t flash_blocks;
    uint32_t unused[4];
    uint32_t checksum;
    FFSEntry entries[];
} FFSTable;

QEMU_BUILD_BUG_ON(sizeof(FFSEntry) != 128 || sizeof(FFSTable) != 48);

/* The partition starts with an index of catalogs by CPU. */
#define INDEX_SIZE          (4 * KiB)
#define INDEX_MAGIC         0x494d4343
#define INDEX_VERSION       1
#define INDEX_PVR_MASK      0xffff0f00

static void append_byte(GByteArray *out, uint8_t value)
{
    g_byte_array_append(out, &value, 1);
}

static void append_crc32(GByteArray *out, size_t from)
{
    uint8_t sum[4];

    stl_le_p(sum, crc32(0, out->data + from, out->len - from));
    g_byte_array_append(out, sum, sizeof(sum));
}

static void append_varint(GByteArray *out, size_t value)
{
    for (; value >= 0x80; value >>= 7) {
        append_byte(out, value | 0x80);
    }
    append_byte(out, value);
}

static void pad_to(GByteArray *out, size_t alignment)
{
    while (out->len % alignment) {
        append_byte(out, 0);
    }
}

/*
 * Firmware accepts only an xz-compressed catalog. One uncompressed chunk with
 * no integrity check is a valid xz stream, and needs no compressor. The length
 * of @out must be a multiple of four.
 */
static void append_xz(GByteArray *out, const GByteArray *data)
{
    static const uint8_t magic[] = { 0xfd, '7', 'z', 'X', 'Z', 0 };
    static const uint8_t flags[] = { 0, 0 };
    /* 12 bytes with the CRC; one filter: LZMA2, with a 64 KiB dictionary. */
    static const uint8_t block_header[] = { 2, 0, 0x21, 1, 8, 0, 0, 0 };
    uint8_t footer[12] = { [10] = 'Y', [11] = 'Z' };
    uint8_t chunk_header[3] = { 1 };
    size_t block, block_size, index;

    assert(data->len && data->len <= 64 * KiB);

    g_byte_array_append(out, magic, sizeof(magic));
    g_byte_array_append(out, flags, sizeof(flags));
    append_crc32(out, out->len - sizeof(flags));

    block = out->len;
    g_byte_array_append(out, block_header, sizeof(block_header));
    append_crc32(out, block);
    stw_be_p(&chunk_header[1], data->len - 1);
    g_byte_array_append(out, chunk_header, sizeof(chunk_header));
    g_byte_array_append(out, data->data, data->len);
    append_byte(out, 0);            /* no more chunks */
    block_size = out->len - block;
    pad_to(out, 4);

    index = out->len;
    append_byte(out, 0);            /* no more blocks */
    append_varint(out, 1);
    append_varint(out, block_size);
    append_varint(out, data->len);
    pad_to(out, 4);
    append_crc32(out, index);

    /* The index's size in words less one, the flags, and their CRC in front. */
    stl_le_p(&footer[4], (out->len - index) / 4 - 1);
    stl_le_p(&footer[0], crc32(0, &footer[4], 4 + sizeof(flags)));
    g_byte_array_append(out, footer, sizeof(footer));
}

static GByteArray *partition_new(const GByteArray *catalog, uint32_t pvr)
{
    GByteArray *out = g_byte_array_new_take(g_malloc0(INDEX_SIZE), INDEX_SIZE);

    append_xz(out, catalog);
    stl_be_p(&out->data[0], INDEX_MAGIC);
    stl_be_p(&out->data[4], INDEX_VERSION);
    stl_be_p(&out->data[8], pvr & INDEX_PVR_MASK);
    stl_be_p(&out->data[12], INDEX_SIZE);
    stl_be_p(&out->data[16], out->len - INDEX_SIZE);
    return out;
}

/* Headers and entries end in the XOR of their other words. */
static uint32_t checksum(const void *record, size_t size)
{
    uint32_t sum = 0;

    for (size_t at = 0; at < size - sizeof(sum); at += sizeof(sum)) {
        sum ^= ldl_he_p(record + at);
    }
    return sum;
}

static size_t table_size(const FFSTable *table)
{
    return (size_t)be32_to_cpu(table->table_blocks) *
           be32_to_cpu(table->block_size);
}

static bool table_is_valid(const FFSTable *table, size_t flash_size)
{
    uint32_t block_size = be32_to_cpu(table->block_size);

    return be32_to_cpu(table->magic) == FFS_MAGIC &&
           table->checksum == checksum(table, sizeof(*table)) &&
           be32_to_cpu(table->entry_size) == sizeof(FFSEntry) &&
           is_power_of_2(block_size) && block_size <= flash_size &&
           be32_to_cpu(table->table_blocks) <= flash_size / block_size &&
           sizeof(*table) + (uint64_t)be32_to_cpu(table->entry_count) *
                            sizeof(FFSEntry) <= table_size(table);
}

static FFSTable *copy_table(const PnvPnor *pnor, Error **errp)
{
    const FFSTable *table = (const FFSTable *)pnor->storage;
    FFSTable *empty;

    if (pnor->size >= FLASH_BLOCK_SIZE && table->magic == UINT32_MAX) {
        /* The flash is erased. */
        empty = g_malloc0(FLASH_BLOCK_SIZE);
        *empty = (FFSTable) {
            .magic = cpu_to_be32(FFS_MAGIC),
            .version = cpu_to_be32(FFS_VERSION),
            .table_blocks = cpu_to_be32(1),
            .entry_size = cpu_to_be32(sizeof(FFSEntry)),
            .block_size = cpu_to_be32(FLASH_BLOCK_SIZE),
        };
        return empty;
    }
    if (pnor->size < FLASH_BLOCK_SIZE || !table_is_valid(table, pnor->size)) {
        error_setg(errp, "the flash image has no valid partition table "
                   "to add the IMC catalog to");
        return NULL;
    }
    return g_memdup2(table, table_size(table));
}

/*
 * Find or add the catalog's entry. An existing catalog is replaced, since a
 * real machine's lists events that this model doesn't count.
 */
static FFSEntry *catalog_entry(FFSTable *table)
{
    uint32_t count = be32_to_cpu(table->entry_count);
    FFSEntry *entry;

    for (entry = table->entries; entry < &table->entries[count]; entry++) {
        if (!strncmp(entry->name, PARTITION_NAME, sizeof(entry->name))) {
            return entry;
        }
    }
    if ((void *)(entry + 1) > (void *)table + table_size(table)) {
        return NULL;
    }
    table->entry_count = cpu_to_be32(count + 1);
    return entry;
}

static void grow_flash(PnvPnor *pnor, size_t size)
{
    uint8_t *storage = blk_blockalign(pnor->blk, size);

    memcpy(storage, pnor->storage, pnor->size);
    memset(storage + pnor->size, 0xff, size - pnor->size);
    qemu_vfree(pnor->storage);
    pnor->storage = storage;
    pnor->size = size;
    memory_region_set_size(&pnor->mmio, size);
}

static void overlay_rom(PnvPnor *pnor, Object *owner, const char *name,
                        hwaddr offset, const void *data, size_t size)
{
    MemoryRegion *rom = g_new(MemoryRegion, 1);

    memory_region_init_rom_nomigrate(rom, owner, name, size, &error_fatal);
    memcpy(memory_region_get_ram_ptr(rom), data, size);
    memory_region_add_subregion(&pnor->mmio, offset, rom);
}

bool pnv_imc_flash_add(PnvPnor *pnor, Object *owner, const GByteArray *catalog,
                       uint32_t pvr, Error **errp)
{
    g_autoptr(GByteArray) partition = partition_new(catalog, pvr);
    g_autofree FFSTable *table = copy_table(pnor, errp);
    uint64_t block_size, alignment, base;
    FFSEntry *entry;

    if (!table) {
        return false;
    }
    block_size = be32_to_cpu(table->block_size);
    alignment = MAX(block_size, FLASH_BLOCK_SIZE);
    base = ROUND_UP(pnor->size, alignment);
    if (base + ROUND_UP(partition->len, alignment) > FLASH_MAX_SIZE) {
        error_setg(errp, "the flash image is too large to add the IMC catalog");
        return false;
    }
    entry = catalog_entry(table);
    if (!entry) {
        error_setg(errp, "the flash image's partition table has no room "
                   "for the IMC catalog");
        return false;
    }

    pad_to(partition, alignment);
    *entry = (FFSEntry) {
        .name = PARTITION_NAME,
        .base = cpu_to_be32(base / block_size),
        .blocks = cpu_to_be32(partition->len / block_size),
        .parent = cpu_to_be32(FFS_NO_PARENT),
        .id = cpu_to_be32(entry - table->entries + 1),
        .type = cpu_to_be32(FFS_TYPE_DATA),
        .bytes_used = cpu_to_be32(partition->len),
    };
    entry->checksum = checksum(entry, sizeof(*entry));
    table->flash_blocks = cpu_to_be32((base + partition->len) / block_size);
    table->checksum = checksum(table, sizeof(*table));

    grow_flash(pnor, base + partition->len);
    overlay_rom(pnor, owner, "imc-flash-table", 0, table, table_size(table));
    overlay_rom(pnor, owner, "imc-flash-catalog", base, partition->data,
                partition->len);
    return true;
}
