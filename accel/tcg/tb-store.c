/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * -accel tcg,x-tb-store=FILE: keep translations for the next run.
 *
 * A short run spends most of its time translating the same code as the last one
 * did. A stored block is used where its address, flags and bytes all match, so
 * the guest can't tell. All else that shapes a translation is fixed by the
 * command line, so each kind of machine needs a file of its own.
 *
 * Every run adds its kernel's blocks. Programs are many and change often, so
 * user-mode blocks are added only by the run that creates the file, and only
 * the first few thousand, which are the start-up code that programs share.
 *
 * The file is a cache: what is missing or damaged is translated again.
 */

#include "qemu/osdep.h"
#include <link.h>
#include "accel/journal.h"
#include "accel/pmu/engine.h"
#include "exec/exec-all.h"
#include "host/cpuinfo.h"
#include "qapi/error.h"
#include "qemu/cacheflush.h"
#include "qemu/cacheinfo.h"
#include "qemu/log.h"
#include "qemu/madvise.h"
#include "qemu/units.h"
#include "qemu/xxhash.h"
#include "system/system.h"
#include "tcg/tcg.h"
#include "tb-store.h"

/* Bounds on the memory and the time that any guest can cost */
#define MAX_BYTES   (128 * MiB)
#define MAX_PROBES  32

#define MAX_USER_BLOCKS 8192

/*
 * Translating a block takes about as long as writing this many. The file is
 * rewritten only if the new blocks repay that.
 */
#define WRITES_PER_TRANSLATION 64

/* Where this program is in memory, and which build it is */
typedef struct Program {
    uintptr_t start, end;
    uint64_t build;
} Program;

/*
 * The file has this header, the records in order of first use, and a hash
 * table.
 */
typedef struct Header {
    uint64_t identity;
    uint32_t table_offset;
    uint32_t count;
} Header;

typedef struct Slot {
    uint32_t hash;
    uint32_t offset;    /* 0 if it is free */
} Slot;

typedef struct Key {
    uint64_t pc, cs_base;
    uint32_t flags, cflags;
} Key;

/*
 * The place of a 32-bit branch displacement that leads out of the block. In the
 * file it is relative to an anchor: a function of QEMU's, or TCG's epilogue.
 */
typedef struct Link {
    uint32_t offset:31;
    uint32_t is_to_helper:1;
} Link;

/*
 * The links are followed by the guest's bytes, the journal's note, the host
 * code and its search data.
 */
typedef struct Record {
    uint64_t checksum;
    Key key;
    uint32_t bytes, code_size, search_size;
    uint16_t size, icount, pmu_level, pmu_records, link_count, note_size;
    uint16_t jmp_reset_offset[2], jmp_insn_offset[2];
    Link links[];
} Record;

static char *path;
static Program program;

static struct {
    const char *bytes;
    size_t table_offset;
    const Slot *table;
    size_t slots, count;
} old = { .table_offset = sizeof(Header) };

static GMutex added_lock;
static GByteArray *added;
static size_t added_count, user_blocks;

/*
 * The first object that dl_iterate_phdr() reports is QEMU itself. Its ELF notes
 * hold the build ID.
 */
static int describe_program(struct dl_phdr_info *info, size_t size, void *data)
{
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;

        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
            program.start = start;
            program.end = start + segment->p_memsz;
        } else if (segment->p_type == PT_NOTE) {
            for (size_t at = 0; at < segment->p_filesz; at++) {
                program.build = XXH64_round(program.build,
                                            ((uint8_t *)start)[at]);
            }
        }
    }
    return 1;
}

/* Code depends on this very program, and on what the host's CPU can do. */
static uint64_t identity(void)
{
    uint32_t cpu = 0;

#ifdef CPUINFO_ALWAYS
    cpu = cpuinfo;
#endif
    return qemu_xxhash64_4(program.build, program.end - program.start, cpu,
                           qemu_icache_linesize);
}

static intptr_t anchor(Link link)
{
    return link.is_to_helper ? (intptr_t)tb_store_fetch
                             : (intptr_t)tcg_code_gen_epilogue;
}

static Key key_of(const TranslationBlock *tb, vaddr pc)
{
    return (Key) { pc, tb->cs_base, tb->flags, tb->cflags };
}

static uint32_t hash_key(const Key *key)
{
    return qemu_xxhash6(key->pc, key->cs_base, key->flags, key->cflags);
}

static uint64_t checksum(const Record *record)
{
    uint64_t sum = 0;

    for (size_t at = sizeof(sum); at < record->bytes; at += sizeof(sum)) {
        sum = XXH64_round(sum, ldq_he_p((const char *)record + at));
    }
    return ~sum;
}

static char *source_of(const Record *record)
{
    return (char *)(record->links + record->link_count);
}

static char *note_of(const Record *record)
{
    return source_of(record) + record->size;
}

static char *code_of(const Record *record)
{
    return note_of(record) + record->note_size;
}

/* Returns the record at @offset, or NULL unless it lies within the file. */
static const Record *old_record(size_t offset)
{
    const Record *record = (const Record *)(old.bytes + offset);

    return offset && QEMU_PTR_IS_ALIGNED(record, sizeof(uint64_t)) &&
           offset + sizeof(*record) <= old.table_offset &&
           record->bytes >= sizeof(*record) &&
           offset + record->bytes <= old.table_offset ? record : NULL;
}

static const Record *find_record(Key key, const void *source)
{
    uint32_t wanted = hash_key(&key);

    for (uint32_t i = 0; i < MIN(MAX_PROBES, old.slots); i++) {
        Slot slot = old.table[(wanted + i) & (old.slots - 1)];
        const Record *record = slot.hash == wanted ? old_record(slot.offset)
                                                   : NULL;

        if (!slot.offset) {
            break;
        }
        if (record && !memcmp(&record->key, &key, sizeof(key)) &&
            record->checksum == checksum(record) &&
            !memcmp(source_of(record), source, record->size)) {
            return record;
        }
    }
    return NULL;
}

static bool copy_code(const TranslationBlock *tb, const Record *record)
{
    char *code = tcg_splitwx_to_rw(tb->tc.ptr);
    size_t size = record->code_size + record->search_size;

    if ((void *)code + size > tcg_ctx->code_gen_highwater) {
        return false;
    }
    memcpy(code, code_of(record), size);
    for (int i = 0; i < record->link_count; i++) {
        Link link = record->links[i];
        intptr_t target = anchor(link) + (int32_t)ldl_he_p(code + link.offset);
        intptr_t distance = target - ((intptr_t)tb->tc.ptr + link.offset + 4);

        if (distance != (int32_t)distance) {
            return false;
        }
        stl_he_p(code + link.offset, distance);
    }
    flush_idcache_range((uintptr_t)tb->tc.ptr, (uintptr_t)code, size);
    return true;
}

bool tb_store_fetch(TranslationBlock *tb, vaddr pc, const void *source,
                    int *search_size)
{
    const Record *record = find_record(key_of(tb, pc), source);

    if (!record || !copy_code(tb, record) ||
        !journal_adopt_block(current_cpu, note_of(record), record->note_size)) {
        return false;
    }
    tb->size = record->size;
    tb->icount = record->icount;
    tb->pmu_level = record->pmu_level;
    tb->pmu_records = record->pmu_records;
    tb->tc.size = record->code_size;
    for (int i = 0; i < ARRAY_SIZE(tb->jmp_reset_offset); i++) {
        tb->jmp_reset_offset[i] = record->jmp_reset_offset[i];
        tb->jmp_insn_offset[i] = record->jmp_insn_offset[i];
    }
    *search_size = record->search_size;
    return true;
}

bool tb_store_takes(CPUState *cpu)
{
#ifdef CONFIG_PLUGIN
    if (test_bit(QEMU_PLUGIN_EV_VCPU_TB_TRANS, cpu->plugin_state->event_mask)) {
        return false;
    }
#endif
    return path && cpu->pmu.engine && !qemu_loglevel_mask(~LOG_TRACE);
}

void *tb_store_copy_source(vaddr pc, const void *source)
{
    static __thread void *copy;

    copy = copy ?: g_malloc(TARGET_PAGE_SIZE);
    return memcpy(copy, source, -(pc | TARGET_PAGE_MASK));
}

static bool is_own_code(const void *address)
{
    return (uintptr_t)address - program.start < program.end - program.start;
}

/*
 * Make the block's outgoing branches relative to their anchors. Returns false
 * if one has no anchor.
 */
static bool add_links(Record *record, const TranslationBlock *tb, char *code)
{
    for (int i = 0; i < tcg_ctx->nb_branches_out; i++) {
        Link link = { tcg_ctx->branches_out[i] };
        const void *target = tb->tc.ptr + link.offset + 4 +
                             (int32_t)ldl_he_p(code + link.offset);

        if ((size_t)(target - tb->tc.ptr) < tb->tc.size) {
            continue;
        }
        link.is_to_helper = !in_code_gen_buffer(target - tcg_splitwx_diff);
        /* A shared library's distance from QEMU varies from run to run. */
        if (link.is_to_helper && !is_own_code(target)) {
            return false;
        }
        stl_he_p(code + link.offset, (intptr_t)target - anchor(link));
        record->links[record->link_count++] = link;
    }
    return true;
}

/* Whether the block just translated is from one page, and its code can move. */
static bool is_relocatable(const TranslationBlock *tb)
{
    return tcg_ctx->nb_branches_out >= 0 && !tcg_ctx->has_host_pointer &&
           tb_page_addr0(tb) != -1 && tb_page_addr1(tb) == -1;
}

/* Take one of the places for user-mode blocks, which only a new file has. */
static bool claim_user_block(void)
{
    return !old.slots && qatomic_fetch_inc(&user_blocks) < MAX_USER_BLOCKS;
}

void tb_store_add(const TranslationBlock *tb, vaddr pc, const void *copy,
                  int search_size)
{
    size_t code_bytes = tb->tc.size + search_size;
    g_autoptr(GMutexLocker) locker = NULL;
    g_autofree Record *record = NULL;
    g_autofree char *code = NULL;
    const void *note;
    size_t note_size;
    char *end;

    if (!is_relocatable(tb) || !journal_export_block(&note, &note_size) ||
        (pmu_engine_is_in_user_mode(current_cpu) && !claim_user_block())) {
        return;
    }
    code = g_memdup2(tb->tc.ptr, code_bytes);
    record = g_malloc0(sizeof(*record) + tb->size + note_size + code_bytes +
                       tcg_ctx->nb_branches_out * sizeof(Link) +
                       sizeof(uint64_t));
    if (!add_links(record, tb, code)) {
        return;
    }
    record->key = key_of(tb, pc);
    record->size = tb->size;
    record->note_size = note_size;
    record->icount = tb->icount;
    record->pmu_level = tb->pmu_level;
    record->pmu_records = tb->pmu_records;
    record->code_size = tb->tc.size;
    record->search_size = search_size;
    for (int i = 0; i < ARRAY_SIZE(tb->jmp_reset_offset); i++) {
        record->jmp_reset_offset[i] = tb->jmp_reset_offset[i];
        record->jmp_insn_offset[i] = tb->jmp_insn_offset[i];
    }
    memcpy(source_of(record), copy, tb->size);
    if (note_size) {
        memcpy(note_of(record), note, note_size);
    }
    end = memcpy(code_of(record), code, code_bytes) + code_bytes;
    record->bytes = ROUND_UP(end - (char *)record, sizeof(uint64_t));
    record->checksum = checksum(record);

    locker = g_mutex_locker_new(&added_lock);
    if (old.table_offset + added->len < MAX_BYTES) {
        g_byte_array_append(added, (uint8_t *)record, record->bytes);
        added_count++;
    }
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
static uint32_t fill_table(Slot *table, size_t slots)
{
    const Record *record;
    uint32_t count = 0;

    for (size_t i = 0; i < old.slots; i++) {
        count += old.table[i].offset && insert_slot(table, slots, old.table[i]);
    }
    for (size_t at = 0; at < added->len; at += record->bytes) {
        record = (const Record *)(added->data + at);
        count += insert_slot(table, slots, (Slot) {
            hash_key(&record->key), old.table_offset + at
        });
    }
    return count;
}

static bool write_all(int fd, const void *bytes, size_t size)
{
    return qemu_write_full(fd, bytes, size) == size;
}

/* Write in pieces and drop each, so that the whole file is never resident. */
static bool write_old_records(int fd)
{
    for (size_t at = sizeof(Header), end; at < old.table_offset; at = end) {
        end = MIN(ROUND_UP(at + 1, MiB), old.table_offset);
        if (!write_all(fd, old.bytes + at, end - at)) {
            return false;
        }
        qemu_madvise((void *)old.bytes, end, QEMU_MADV_DONTNEED);
    }
    return true;
}

/* Other processes may have the old file mapped, so rename a new one over it. */
static void save_store(Notifier *notifier, void *data)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&added_lock);
    size_t slots = pow2ceil(2 * (old.count + added_count));
    g_autofree char *temporary = g_strconcat(path, ".XXXXXX", NULL);
    Header header = { identity(), old.table_offset + added->len };
    g_autofree Slot *table = NULL;
    bool is_written;
    int fd;

    if (added_count <= old.count / WRITES_PER_TRANSLATION) {
        return;
    }
#ifdef SIGXFSZ
    /*
     * A limit on file size must not kill QEMU before its other exit notifiers.
     */
    signal(SIGXFSZ, SIG_IGN);
#endif
    fd = g_mkstemp(temporary);
    if (fd < 0) {
        return;
    }
    table = g_new0(Slot, slots);
    header.count = fill_table(table, slots);
    is_written = write_all(fd, &header, sizeof(header)) &&
                 write_old_records(fd) &&
                 write_all(fd, added->data, added->len) &&
                 write_all(fd, table, slots * sizeof(*table));
    if (close(fd) || !is_written || rename(temporary, path)) {
        unlink(temporary);
    }
}

static void load_store(void)
{
    GMappedFile *file = g_mapped_file_new(path, false, NULL);
    size_t size = file ? g_mapped_file_get_length(file) : 0;
    const Header *header = size < sizeof(*header) ? NULL :
                           (Header *)g_mapped_file_get_contents(file);

    if (header && header->identity == identity() &&
        header->table_offset >= sizeof(*header) &&
        header->table_offset < size &&
        QEMU_IS_ALIGNED(header->table_offset, sizeof(uint64_t))) {
        old.bytes = (const char *)header;
        old.table_offset = header->table_offset;
        old.table = (const Slot *)(old.bytes + old.table_offset);
        old.slots = pow2floor((size - old.table_offset) / sizeof(*old.table));
        old.count = MIN(header->count, old.slots);
        journal_reserve_block_numbers();
    }
}

static void set_path(Object *obj, const char *value, Error **errp)
{
    static Notifier at_exit = { .notify = save_store };

    if (path || first_cpu) {
        error_setg(errp, "x-tb-store can be set only once, at start-up");
        return;
    }
    path = g_strdup(value);
    added = g_byte_array_new();
    dl_iterate_phdr(describe_program, NULL);
    load_store();
    qemu_add_exit_notifier(&at_exit);
}

void tb_store_add_property(ObjectClass *oc)
{
    object_class_property_add_str(oc, "x-tb-store", NULL, set_path);
    object_class_property_set_description(oc, "x-tb-store",
        "Keep the translations of the guest's kernel in this file");
}
