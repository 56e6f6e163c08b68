/*
 * The blocks that programs run, and the functions that they belong to
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "profiler/code.h"
#include "profiler/guest-files.h"
#include "profiler/only.h"
#include "results/script.h"

/* Later ones aren't placed, so that a JIT can't use up the host's memory. */
#define MAX_BLOCKS (4 << 20)

/* A place is an address, or a file's number and an offset. */
#define PLACE_IN_FILE (1ull << 63)
#define PLACE_FILE_SHIFT 40

GPtrArray *code_blocks, *code_routines, *code_files;
Routine *code_not_placed, *code_other_calls;

static GHashTable *blocks, *routines, *by_symbol, *file_numbers;
static const Checkout *checkout;

static guint hash_routine(const void *key)
{
    const Routine *routine = key;

    return (uintptr_t)routine->name / 8 * 31 + (uintptr_t)routine->file / 8 +
           routine->address * 7 + routine->pid;
}

static gboolean are_same_routine(const void *a, const void *b)
{
    return !memcmp(a, b, offsetof(Routine, index));
}

static guint hash_block(const void *key)
{
    const Block *block = key;

    return block->place * 31 + (block->place >> PLACE_FILE_SHIFT) +
           block->insns;
}

static gboolean are_same_block(const void *first, const void *second)
{
    const Block *a = first, *b = second;

    return a->place == b->place && a->routine == b->routine &&
           a->insns == b->insns && a->has_branch == b->has_branch &&
           !memcmp(a->lengths, b->lengths, a->insns);
}

static Routine *find_routine(Routine key)
{
    Routine *routine = g_hash_table_lookup(routines, &key);

    if (!routine) {
        key.index = code_routines->len;
        routine = g_memdup2(&key, sizeof(key));
        g_hash_table_add(routines, routine);
        g_ptr_array_add(code_routines, routine);
    }
    return routine;
}

static Routine *find_plain(const char *file, const char *name, Role role)
{
    return find_routine((Routine) {
        g_intern_string(file), g_intern_string(name), .role = role
    });
}

void code_init(const Checkout *users)
{
    checkout = users;
    code_blocks = g_ptr_array_new();
    code_routines = g_ptr_array_new();
    code_files = g_ptr_array_new();
    blocks = g_hash_table_new(hash_block, are_same_block);
    routines = g_hash_table_new(hash_routine, are_same_routine);
    by_symbol = g_hash_table_new(NULL, NULL);
    file_numbers = g_hash_table_new(NULL, NULL);
    code_not_placed = find_plain("[unknown]", "[not placed]", ROLE_FUNCTION);
    code_other_calls = find_plain("[unknown]", OTHER_CALLS, ROLE_FUNCTION);
}

Mapping *code_map(const char *path, Binary *binary, uint64_t start,
                  uint64_t offset)
{
    g_autofree char *name = g_path_get_basename(path);
    char *deleted = g_strrstr(name, " (deleted)");
    Mapping mapping = {
        .binary = binary, .bias = offset - start,
        .is_own = binary && checkout_owns_file(checkout_name(checkout, path))
    };

    if (deleted) {
        *deleted = '\0';
    }
    mapping.name = result_text(g_str_equal(path, "//anon") ? "[jit]" : name);
    return g_memdup2(&mapping, sizeof(mapping));
}

static Place find_origin(Mapping *mapping)
{
    size_t number = (size_t)g_hash_table_lookup(file_numbers, mapping->binary);

    if (!number) {
        number = g_hash_table_size(file_numbers) + 1;
        g_hash_table_insert(file_numbers, mapping->binary, (void *)number);
        g_ptr_array_add(code_files, mapping);
    }
    return PLACE_IN_FILE | (Place)number << PLACE_FILE_SHIFT;
}

static Routine *routine_of_symbol(const Mapping *mapping, const Symbol *symbol)
{
    Routine *routine = g_hash_table_lookup(by_symbol, symbol);
    const char *name;

    if (!symbol || !symbol->name) {
        return find_plain(mapping->name, NO_SYMBOL,
                          symbol ? ROLE_STUB : ROLE_FUNCTION);
    }
    if (!routine || routine->file != mapping->name) {
        name = binary_demangle(mapping->binary, symbol, true);
        routine = find_plain(mapping->name, name,
            g_str_has_prefix(name, "_dl_runtime_resolve") ? ROLE_RESOLVER :
            g_str_has_prefix(name, "runtime.morestack") ? ROLE_STACK_MOVER
                                                        : ROLE_FUNCTION);
        routine->is_region |= only_matches_symbol(mapping->binary, symbol);
        g_hash_table_insert(by_symbol, (void *)symbol, routine);
    }
    return routine;
}

static void place_in_file(Block *block, Mapping *mapping, uint64_t address)
{
    uint64_t offset = address + mapping->bias;
    const Symbol *symbol;

    if (!mapping->origin) {
        mapping->origin = find_origin(mapping);
    }
    block->place = mapping->origin + offset;
    block->file = mapping;
    block->address = binary_address(mapping->binary, offset);
    symbol = binary_symbol(mapping->binary, block->address);
    block->routine = routine_of_symbol(mapping, symbol);
    block->is_entry = symbol && symbol->name &&
                      symbol->start == block->address &&
                      !strstr(symbol->name, ".cold");
}

bool code_is_at(const Block *block, const Mapping *file, uint64_t offset)
{
    size_t size = 0;

    for (int i = 0; i < block->insns; i++) {
        size += block->lengths[i];
    }
    return binary_has_bytes(file->binary, offset, block->bytes,
                            MIN(size, sizeof(block->bytes)));
}

/* Returns false if --only needs its name, which may still come. */
static bool place_nameless(Block *block, const char *file, uint64_t address,
                           uint32_t pid, bool may_wait)
{
    const char *name = only_is_given() ? guest_files_name_jit_code(pid, address)
                                       : NULL;

    if (only_is_given() && !name && may_wait) {
        return false;
    }
    block->place = address;
    block->routine = find_routine((Routine) {
        file, NULL, address, pid, ROLE_NAMELESS
    });
    block->routine->is_region |= name && only_matches_jit_name(name);
    return true;
}

Block *code_add_block(const JournalBlock *translated, uint32_t pid,
                      Mapping *mapping, Mapping *file, bool may_wait)
{
    g_autofree Block *block = g_malloc0(sizeof(*block) + translated->insns);
    uint64_t address = translated->address;
    Block *known;

    block->insns = translated->insns;
    block->has_branch = translated->has_branch;
    memcpy(block->bytes, translated->bytes, sizeof(block->bytes));
    memcpy(block->lengths, translated->lengths, block->insns);
    if (!pid || code_blocks->len >= MAX_BLOCKS) {
        block->routine = code_not_placed;
        memset(block->lengths, 0, block->insns);
    } else if (file && (file == mapping ||
                        code_is_at(block, file, address + file->bias))) {
        /* A program may have moved its code to huge pages, in place. */
        place_in_file(block, file, address);
    } else if (!place_nameless(block, mapping ? mapping->name
                                              : g_intern_string("[jit]"),
                               address, pid, may_wait)) {
        return NULL;
    }
    block->end = block->place;
    for (int i = 0; i < block->insns; i++) {
        block->end += block->lengths[i];
    }
    known = g_hash_table_lookup(blocks, block);
    if (known) {
        return known;
    }
    g_hash_table_add(blocks, block);
    g_ptr_array_add(code_blocks, block);
    return g_steal_pointer(&block);
}

void code_name_copy(Block *block, const Mapping *original, uint64_t offset)
{
    const Symbol *symbol;

    block->file = original;
    block->address = binary_address(original->binary, offset);
    symbol = binary_symbol(original->binary, block->address);
    block->routine->named = (Function) {
        original->name, routine_of_symbol(original, symbol)->name
    };
}

static void name_by_jit_map(Routine *routine)
{
    const char *name = result_text(
        guest_files_name_jit_code(routine->pid, routine->address) ?: NO_SYMBOL);
    Position *position = &routine->position;

    routine->named = (Function) { routine->file, name };
    if (script_function(name, position)) {
        position->source = checkout_name(checkout, position->source);
        routine->named.is_own = checkout_owns_source(position->source);
    }
}

Position code_describe_routine(Routine *routine, Function *function,
                               bool *is_own)
{
    if (!routine->name && !routine->named.name) {
        name_by_jit_map(routine);
    }
    if (function) {
        *function = routine->name ? (Function) { routine->file, routine->name }
                                  : routine->named;
    }
    *is_own |= routine->named.is_own;
    return routine->position;
}
