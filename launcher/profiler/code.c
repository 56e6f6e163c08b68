/*
 * The blocks that programs run, and the functions that they belong to
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "profiler/code.h"
#include "profiler/guest-files.h"

/* Later ones aren't placed, so that a JIT can't use up the host's memory. */
#define MAX_BLOCKS (4 << 20)

/* A place is an address, or a file's number and an offset. */
#define PLACE_IN_FILE (1ull << 63)
#define PLACE_FILE_SHIFT 40

struct Mapping {
    const char *name;
    Binary *binary;
    uint64_t bias;      /* from an address to its offset */
    Place origin;       /* of offset 0, once any of it has run */
};

GPtrArray *code_blocks, *code_routines;
GArray *code_libraries;
Routine *code_not_placed, *code_other_calls;

static GHashTable *blocks, *routines, *by_symbol, *file_numbers;
static char **patterns;
static bool *has_matched;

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

/* A C++ function may be named without its parameters. */
static bool is_region(const char *name)
{
    const char *parameters = strrchr(name, '(');
    g_autofree char *bare = g_strndup(name, parameters ? parameters - name : 0);
    bool any = false;

    for (int i = 0; patterns[i]; i++) {
        if (g_pattern_match_simple(patterns[i], name) ||
            (*bare && g_pattern_match_simple(patterns[i], bare))) {
            any = has_matched[i] = true;
        }
    }
    return any;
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

void code_init(char **regions)
{
    patterns = regions;
    has_matched = g_new0(bool, g_strv_length(regions));
    code_blocks = g_ptr_array_new();
    code_routines = g_ptr_array_new();
    code_libraries = g_array_new(false, false, sizeof(Setting));
    blocks = g_hash_table_new(hash_block, are_same_block);
    routines = g_hash_table_new(hash_routine, are_same_routine);
    by_symbol = g_hash_table_new(NULL, NULL);
    file_numbers = g_hash_table_new(NULL, NULL);
    code_not_placed = find_plain("[unknown]", "[not placed]", ROLE_FUNCTION);
    code_other_calls = find_plain("[unknown]", "[other calls]", ROLE_FUNCTION);
}

const char *code_unmatched_region(void)
{
    for (int i = 0; patterns[i]; i++) {
        if (!has_matched[i]) {
            return patterns[i];
        }
    }
    return NULL;
}

bool code_has_regions(void)
{
    return memchr(has_matched, true, g_strv_length(patterns));
}

Mapping *code_map(const char *path, Binary *binary, uint64_t start,
                  uint64_t offset)
{
    g_autofree char *name = g_path_get_basename(path);
    char *deleted = g_strrstr(name, " (deleted)");
    Mapping mapping = { .binary = binary, .bias = offset - start };

    if (deleted) {
        *deleted = '\0';
    }
    mapping.name = result_text(g_str_equal(path, "//anon") ? "[jit]" : name);
    return g_memdup2(&mapping, sizeof(mapping));
}

static Place find_origin(const Mapping *mapping)
{
    size_t number = (size_t)g_hash_table_lookup(file_numbers, mapping->binary);

    if (!number) {
        number = g_hash_table_size(file_numbers) + 1;
        g_hash_table_insert(file_numbers, mapping->binary, (void *)number);
        if (strstr(mapping->name, ".so") &&
            !settings_find(code_libraries, mapping->name)) {
            g_autofree char *identity = binary_identity(mapping->binary,
                                                        mapping->name);

            settings_add(code_libraries, mapping->name, identity);
        }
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
        name = binary_demangle(mapping->binary, symbol);
        routine = find_plain(mapping->name, name,
            g_str_has_prefix(name, "_dl_runtime_resolve") ? ROLE_RESOLVER :
            g_str_has_prefix(name, "runtime.morestack") ? ROLE_STACK_MOVER
                                                        : ROLE_FUNCTION);
        routine->is_region = is_region(name);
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
    block->binary = mapping->binary;
    block->address = binary_address(mapping->binary, offset);
    symbol = binary_symbol(mapping->binary, block->address);
    block->routine = routine_of_symbol(mapping, symbol);
    block->is_entry = symbol && symbol->name &&
                      symbol->start == block->address &&
                      !strstr(symbol->name, ".cold");
}

Block *code_add_block(const JournalBlock *translated, Mapping *mapping,
                      uint32_t pid)
{
    g_autofree Block *block = g_malloc0(sizeof(*block) + translated->insns);
    Block *known;

    block->insns = translated->insns;
    block->has_branch = translated->has_branch;
    if (!mapping || code_blocks->len >= MAX_BLOCKS) {
        block->routine = code_not_placed;
    } else if (mapping->binary) {
        place_in_file(block, mapping, translated->address);
    } else {
        block->place = translated->address;
        block->routine = find_routine((Routine) {
            mapping->name, NULL, translated->address, pid, ROLE_NAMELESS
        });
    }
    block->end = block->place;
    for (int i = 0; block->place && i < block->insns; i++) {
        block->lengths[i] = translated->lengths[i];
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

Function code_name_routine(const Routine *routine)
{
    return (Function) {
        routine->file, routine->name ?: result_text(
            guest_files_name_jit_code(routine->pid, routine->address) ?:
            NO_SYMBOL)
    };
}
