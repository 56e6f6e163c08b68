/*
 * Identify each translated block, and the function that it belongs to
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "profiler/code.h"
#include "results/script.h"

/*
 * Blocks past this number count as [not placed], so that a JIT can't use up the
 * host's memory.
 */
#define MAX_BLOCKS (4 << 20)

/*
 * A Place in a file has the top bit set, then the file's number and an offset.
 */
#define PLACE_IN_FILE (1ull << 63)
#define PLACE_FILE_SHIFT 40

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

static Routine *intern_routine(Code *code, Routine key)
{
    Routine *routine = g_hash_table_lookup(code->routine_set, &key);

    if (!routine) {
        key.index = code->routines->len;
        key.description.function = (Function) { key.file, key.name };
        routine = g_memdup2(&key, sizeof(key));
        g_hash_table_add(code->routine_set, routine);
        g_ptr_array_add(code->routines, routine);
    }
    return routine;
}

static Routine *named_routine(Code *code, const char *file, const char *name,
                              Role role)
{
    return intern_routine(code, (Routine) {
        g_intern_string(file), g_intern_string(name), .role = role
    });
}

Code *code_new(const Checkout *checkout, GuestFiles *guest_files,
               OnlyFilter *only)
{
    Code *code = g_new(Code, 1);

    *code = (Code) {
        checkout, guest_files, only,
        .blocks = g_ptr_array_new(),
        .routines = g_ptr_array_new(),
        .files = g_ptr_array_new(),
        .block_set = g_hash_table_new(hash_block, are_same_block),
        .routine_set = g_hash_table_new(hash_routine, are_same_routine),
        .by_symbol = g_hash_table_new(NULL, NULL),
        .file_numbers = g_hash_table_new(NULL, NULL),
    };
    code->not_placed = named_routine(code, "[unknown]", "[not placed]",
                                     ROLE_FUNCTION);
    code->other_calls = named_routine(code, "[unknown]", OTHER_CALLS,
                                      ROLE_FUNCTION);
    return code;
}

Routine *code_kernel_routine(Code *code, const char *name)
{
    return named_routine(code, KERNEL_FILE, result_text(name), ROLE_FUNCTION);
}

Mapping *code_map(const Code *code, const char *path, Binary *binary,
                  uint64_t start, uint64_t offset)
{
    g_autofree char *name = g_path_get_basename(path);
    char *deleted = g_strrstr(name, " (deleted)");
    Mapping mapping = {
        .binary = binary, .bias = offset - start,
        .is_own = binary &&
                  checkout_owns_file(checkout_name(code->checkout, path))
    };

    if (deleted) {
        *deleted = '\0';
    }
    mapping.name = result_text(g_str_equal(path, "//anon") ? "[jit]" : name);
    return g_memdup2(&mapping, sizeof(mapping));
}

static Place file_origin(Code *code, Mapping *mapping)
{
    size_t number = (size_t)g_hash_table_lookup(code->file_numbers,
                                                mapping->binary);

    if (!number) {
        g_ptr_array_add(code->files, mapping);
        number = code->files->len;
        g_hash_table_insert(code->file_numbers, mapping->binary,
                            (void *)number);
    }
    return PLACE_IN_FILE | (Place)number << PLACE_FILE_SHIFT;
}

static Routine *routine_of_symbol(Code *code, const Mapping *mapping,
                                  const Symbol *symbol)
{
    Routine *routine = g_hash_table_lookup(code->by_symbol, symbol);
    const char *name;

    if (!symbol || !symbol->name) {
        return named_routine(code, mapping->name, NO_SYMBOL,
                             symbol ? ROLE_STUB : ROLE_FUNCTION);
    }
    if (!routine || routine->file != mapping->name) {
        name = binary_demangle(mapping->binary, symbol, true);
        routine = named_routine(code, mapping->name, name,
            g_str_has_prefix(name, "_dl_runtime_resolve") ? ROLE_RESOLVER :
            g_str_has_prefix(name, "runtime.morestack") ? ROLE_STACK_MOVER
                                                        : ROLE_FUNCTION);
        routine->is_region |= only_matches_symbol(code->only, mapping->binary,
                                                  symbol);
        routine->allocator = routine->allocator ?: allocators_find(symbol);
        routine->is_watched =
            harnesses_find_roles(name, &routine->harness_roles) ||
            routine->allocator;
        g_hash_table_insert(code->by_symbol, (void *)symbol, routine);
    }
    return routine;
}

/* Returns the symbol that covers the block, or NULL. */
static const Symbol *set_block_file(Block *block, const Mapping *file,
                                    uint64_t offset)
{
    block->file = file;
    block->offset = offset;
    block->address = binary_address(file->binary, offset);
    return binary_symbol(file->binary, block->address);
}

static void place_in_file(Code *code, Block *block, Mapping *mapping,
                          uint64_t offset)
{
    static const char *const semaphore_waits[] = {
        "sem_wait", "sem_trywait", "sem_clockwait", NULL
    };
    const Symbol *symbol = set_block_file(block, mapping, offset);

    if (!mapping->origin) {
        mapping->origin = file_origin(code, mapping);
    }
    block->place = mapping->origin + offset;
    block->routine = routine_of_symbol(code, mapping, symbol);
    block->is_entry = symbol && symbol->name &&
                      symbol->start == block->address &&
                      !strstr(symbol->name, ".cold");
    block->takes_semaphore = block->is_entry &&
        g_strv_contains(semaphore_waits, block->routine->name);
}

bool code_is_at(const Block *block, const Mapping *file, uint64_t offset)
{
    return binary_has_bytes(file->binary, offset, block->bytes,
                            MIN(block->size, sizeof(block->bytes)));
}

/* Returns false if --only needs the block's name, which may still arrive. */
static bool place_nameless(Code *code, Block *block, const char *file,
                           uint64_t address, uint32_t pid, bool may_wait)
{
    const char *name = NULL;

    if (only_is_given(code->only)) {
        name = guest_files_jit_name(code->guest_files, pid, address);
        if (!name && may_wait) {
            return false;
        }
    }
    block->place = address;
    block->is_in_vdso = g_str_equal(file, "[vdso]");
    block->routine = intern_routine(code, (Routine) {
        file, NULL, address, pid, ROLE_NAMELESS
    });
    block->routine->is_region |= name &&
                                 only_matches_jit_name(code->only, name);
    return true;
}

Block *code_add_block(Code *code, const JournalBlock *translated, uint32_t pid,
                      Mapping *mapping, Mapping *file, bool may_wait)
{
    g_autofree Block *block = g_malloc0(sizeof(*block) + translated->insns);
    bool can_place = pid && code->blocks->len < MAX_BLOCKS;
    uint64_t address = translated->address;
    Block *known;

    block->insns = translated->insns;
    block->has_branch = translated->has_branch;
    block->weight = block->insns | (uint64_t)block->has_branch << 32;
    memcpy(block->bytes, translated->bytes, sizeof(block->bytes));
    /* Unplaced blocks keep no lengths, so that few of them are distinct. */
    for (int i = 0; can_place && i < block->insns; i++) {
        block->lengths[i] = translated->lengths[i];
        block->size += block->lengths[i];
    }
    if (!can_place) {
        block->routine = code->not_placed;
    } else if (file && (file == mapping ||
                        code_is_at(block, file, address + file->bias))) {
        /* A program may have remapped its own code onto huge pages. */
        place_in_file(code, block, file, address + file->bias);
    } else if (!place_nameless(code, block,
                               mapping ? mapping->name
                                       : g_intern_string("[jit]"),
                               address, pid, may_wait)) {
        return NULL;
    }
    known = g_hash_table_lookup(code->block_set, block);
    if (known) {
        return known;
    }
    g_hash_table_add(code->block_set, block);
    g_ptr_array_add(code->blocks, block);
    return g_steal_pointer(&block);
}

void code_name_copy(Code *code, Block *block, const Mapping *original,
                    uint64_t offset)
{
    const Symbol *symbol = set_block_file(block, original, offset);

    block->routine->description =
        routine_of_symbol(code, original, symbol)->description;
}

const Description *code_describe_routine(const Code *code, Routine *routine)
{
    Function *function = &routine->description.function;
    Position *position = &routine->description.position;

    if (!function->name) {
        function->name = result_text(
            guest_files_jit_name(code->guest_files, routine->pid,
                                 routine->address) ?: NO_SYMBOL);
        if (script_function(function->name, position)) {
            position->source = checkout_name(code->checkout, position->source);
            function->is_own = checkout_owns_source(position->source);
        }
    }
    return &routine->description;
}
