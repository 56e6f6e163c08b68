/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * -accel tcg,x-tb-store=FILE: keep translations for the next run.
 *
 * A short run spends most of its time translating the same code as the last one
 * did. A stored block is used where its address, flags and bytes all match, so
 * the guest can't tell. All else that shapes a translation is fixed by the
 * command line, so each kind of machine needs a file of its own.
 *
 * That file takes the kernel's blocks. The run that creates it also adds the
 * first few thousand user-mode blocks, which are the start-up code that
 * programs share. Programs are many and change often, so the rest of their
 * blocks go to a second file, x-tb-store-program=FILE, one for each program.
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
#include "qemu/units.h"
#include "qemu/xxhash.h"
#include "tcg/tcg.h"
#include "tb-store.h"
#include "tb-store-file.h"

/* These bound the memory that any guest can cost. */
#define MAX_MACHINE_BYTES   (128 * MiB)
#define MAX_PROGRAM_BYTES   (96 * MiB)

#define MAX_SHARED_USER_BLOCKS 8192

/*
 * A block's number in the journal is part of its code. The machine's file has
 * the numbers up to the first of these, and a program's file the rest.
 */
#define LAST_MACHINE_NUMBER 16384
#define LAST_PROGRAM_NUMBER (1 << 20)

/* Where this program is in memory, and which build it is */
typedef struct Program {
    uintptr_t start, end;
    uint64_t build;
} Program;

typedef struct Key {
    uint64_t pc, cs_base;
    uint64_t first_bytes;   /* they spread the blocks that share the rest */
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
    StoreRecord head;
    Key key;
    uint32_t code_size, search_size;
    uint16_t size, icount, pmu_level, pmu_records, link_count, note_size;
    uint16_t jmp_reset_offset[2], jmp_insn_offset[2];
    Link links[];
} Record;

static Program program;
static StoreFile *machine_file, *program_file;
static size_t shared_user_blocks;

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

/* The code of a PC-relative block is the same on any page. */
static Key key_of(const TranslationBlock *tb, vaddr pc, const void *source)
{
    Key key = {
        .pc = tb->cflags & CF_PCREL ? pc & ~TARGET_PAGE_MASK : pc,
        .cs_base = tb->cs_base, .flags = tb->flags, .cflags = tb->cflags,
    };

    memcpy(&key.first_bytes, source,
           MIN(sizeof(key.first_bytes), -(pc | TARGET_PAGE_MASK)));
    return key;
}

static uint32_t hash_key(const Key *key)
{
    return qemu_xxhash8(key->pc, key->cs_base, key->first_bytes, key->flags,
                        key->cflags);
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

/* Returns the record whose code @tb now has, or NULL. */
static const Record *fetch_from(StoreFile *file, const TranslationBlock *tb,
                                vaddr pc, const void *source)
{
    Key key = key_of(tb, pc, source);
    uint32_t hash = hash_key(&key);
    const Record *record;
    unsigned probe = 0;

    while (file &&
           (record = (const Record *)store_file_next(file, hash, &probe))) {
        if (!memcmp(&record->key, &key, sizeof(key)) &&
            !memcmp(source_of(record), source, record->size) &&
            copy_code(tb, record) &&
            journal_adopt_block(current_cpu, pc, note_of(record),
                                record->note_size)) {
            return record;
        }
    }
    return NULL;
}

bool tb_store_fetch(TranslationBlock *tb, vaddr pc, const void *source,
                    int *search_size)
{
    const Record *record = fetch_from(machine_file, tb, pc, source) ?:
                           fetch_from(program_file, tb, pc, source);

    if (!record) {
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
    return machine_file && cpu->pmu.engine && !qemu_loglevel_mask(~LOG_TRACE);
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

/* Returns the file that takes the block just translated, or NULL. */
static StoreFile *choose_file(uint32_t number)
{
    if (!pmu_engine_is_in_user_mode(current_cpu) ||
        (store_file_is_empty(machine_file) &&
         qatomic_fetch_inc(&shared_user_blocks) < MAX_SHARED_USER_BLOCKS)) {
        return number <= LAST_MACHINE_NUMBER ? machine_file : NULL;
    }
    return number <= LAST_PROGRAM_NUMBER ? program_file : NULL;
}

void tb_store_add(const TranslationBlock *tb, vaddr pc, const void *copy,
                  int search_size)
{
    size_t code_bytes = tb->tc.size + search_size;
    g_autofree Record *record = NULL;
    g_autofree char *code = NULL;
    const void *note;
    size_t note_size;
    uint32_t number;
    StoreFile *file;
    char *end;

    if (!is_relocatable(tb) ||
        !journal_export_block(&note, &note_size, &number)) {
        return;
    }
    file = choose_file(number);
    if (!file || store_file_is_full(file)) {
        return;
    }
    code = g_memdup2(tb->tc.ptr, code_bytes);
    record = g_malloc0(sizeof(*record) + tb->size + note_size + code_bytes +
                       tcg_ctx->nb_branches_out * sizeof(Link) +
                       sizeof(uint64_t));
    if (!add_links(record, tb, code)) {
        return;
    }
    record->key = key_of(tb, pc, copy);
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
    record->head.bytes = ROUND_UP(end - (char *)record, sizeof(uint64_t));
    record->head.hash = hash_key(&record->key);
    store_file_add(file, &record->head, number);
}

static void set_machine_file(Object *obj, const char *path, Error **errp)
{
    if (machine_file || first_cpu) {
        error_setg(errp, "x-tb-store can be set only once, at start-up");
        return;
    }
    dl_iterate_phdr(describe_program, NULL);
    machine_file = store_file_open(path, identity(), MAX_MACHINE_BYTES);
    if (!store_file_is_empty(machine_file)) {
        journal_reserve_block_numbers(LAST_MACHINE_NUMBER);
    }
}

static void set_program_file(Object *obj, const char *path, Error **errp)
{
    if (!machine_file || program_file || first_cpu) {
        error_setg(errp, "x-tb-store-program can be set only once, at "
                   "start-up and after x-tb-store");
        return;
    }
    /* The run that creates the machine's file needs the low numbers. */
    if (!store_file_is_empty(machine_file)) {
        program_file = store_file_open(path, identity(), MAX_PROGRAM_BYTES);
        journal_reserve_block_numbers(MIN(store_file_last_number(program_file),
                                          LAST_PROGRAM_NUMBER));
    }
}

void tb_store_add_property(ObjectClass *oc)
{
    object_class_property_add_str(oc, "x-tb-store", NULL, set_machine_file);
    object_class_property_set_description(oc, "x-tb-store",
        "Keep the translations of the guest's kernel in this file");
    object_class_property_add_str(oc, "x-tb-store-program", NULL,
                                  set_program_file);
    object_class_property_set_description(oc, "x-tb-store-program",
        "Keep the translations of the guest's programs in this file");
}
