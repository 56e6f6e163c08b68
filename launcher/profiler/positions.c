/*
 * Find the source line and inlined function of an address, from DWARF
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <dwarf.h>

#include "profiler/dwarf-file.h"
#include "profiler/positions.h"
#include "profiler/ranges.h"
#include "profiler/symbols.h"

#define MAX_NESTING 500

struct Positions {
    Ranges *units;
    bool is_go;
    const char **problem;
};

typedef struct Unit {
    Dwarf_Die die;
    const Checkout *checkout;
    Ranges *inlinings;      /* NULL until they are needed */
    GHashTable *sources;    /* of Source, by libdw's pointer to the name */
} Unit;

typedef struct Source {
    const char *path;
    bool is_library;
} Source;

typedef struct Inlining {
    struct Inlining *outer;
    Dwarf_Die die;
    const char *name;       /* NULL until it is needed */
} Inlining;

/* Skips ranges at address 0, where a linker puts the code that it discards. */
static void set_die_ranges(Ranges *ranges, Dwarf_Die *die, void *value)
{
    Dwarf_Addr base, start, end;

    for (ptrdiff_t next = 0;
         (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
        if (start) {
            ranges_set(ranges, start, end, value);
        }
    }
}

Positions *positions_open(const Checkout *checkout, Elf *elf, Elf *shared,
                          bool is_go, const char **problem)
{
    Dwarf *dwarf = dwarf_file_open(elf);
    Dwarf *more = shared ? dwarf_file_open_shared(shared) : NULL;
    Positions *positions;
    Dwarf_CU *next = NULL;
    Unit unit = { .checkout = checkout };
    int status = -1;

    /*
     * Give up here, since libdw would otherwise search the host for the file.
     */
    if (!more && elf_find_section(elf, ".gnu_debugaltlink") &&
        elf_find_section(elf, ".debug_info")) {
        *problem = "the file that dwz has made for it is missing";
        return NULL;
    }
    if (more) {
        dwarf_setalt(dwarf, more);
    }
    positions = g_new(Positions, 1);
    *positions = (Positions) { ranges_new(), is_go, problem };
    while (dwarf && !(status = dwarf_get_units(dwarf, next, &next, NULL, NULL,
                                               &unit.die, NULL))) {
        set_die_ranges(positions->units, &unit.die,
                       g_memdup2(&unit, sizeof(unit)));
    }
    if (elf_find_section(elf, ".debug_info") && (status < 0 || !unit.die.cu)) {
        *problem = "it is damaged, or in a form that libdw doesn't know";
    }
    return g_tree_nnodes(positions->units) ? positions : NULL;
}

/*
 * An inner inlining is added after its outer one, and so overrides its range.
 */
static void add_inlinings(Unit *unit, Dwarf_Die *parent, Inlining *outer,
                          int depth)
{
    Dwarf_Die die;

    if (depth > MAX_NESTING || dwarf_child(parent, &die)) {
        return;
    }
    do {
        Inlining *inner = outer;

        if (dwarf_tag(&die) == DW_TAG_inlined_subroutine) {
            inner = g_memdup2(&(Inlining) { outer, die }, sizeof(*inner));
            set_die_ranges(unit->inlinings, &die, inner);
        }
        add_inlinings(unit, &die, inner, depth + 1);
    } while (!dwarf_siblingof(&die, &die));
}

static const char *die_string(Dwarf_Die *die, int name)
{
    Dwarf_Attribute attribute;

    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word die_number(Dwarf_Die *die, int name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;

    dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
    return number;
}

static const Source *find_source(Unit *unit, const char *name)
{
    Source *source = g_hash_table_lookup(unit->sources, name);

    if (name && !source) {
        const char *folder = die_string(&unit->die, DW_AT_comp_dir) ?: "";
        g_autofree char *path = g_build_filename(
            *name == '/' || g_str_has_prefix(name, folder) ? "" : folder, name,
            NULL);

        source = g_new(Source, 1);
        source->path = checkout_name(unit->checkout, path);
        source->is_library = !checkout_owns_source(source->path);
        g_hash_table_insert(unit->sources, (char *)name, source);
    }
    return source;
}

static const Source *find_calling_source(Unit *unit, Inlining *inlining)
{
    Dwarf_Files *files;

    return dwarf_getsrcfiles(&unit->die, &files, NULL) ? NULL :
           find_source(unit, dwarf_filesrc(
               files, die_number(&inlining->die, DW_AT_call_file), NULL, NULL));
}

static Position make_position(const Positions *positions, const Source *source,
                              uint32_t line, Inlining *inlining)
{
    if (inlining && !inlining->name) {
        inlining->name = symbols_demangle(
            die_string(&inlining->die, DW_AT_linkage_name) ?:
            die_string(&inlining->die, DW_AT_name) ?: "?",
            positions->is_go, true);
    }
    return (Position) { source->path, inlining ? inlining->name : NULL, line };
}

/* With split DWARF, inlined functions are in a file that libdw opens itself. */
static Dwarf_Die find_whole_unit(const Positions *positions, Unit *unit)
{
    const char *name = die_string(&unit->die, DW_AT_dwo_name) ?:
                       die_string(&unit->die, DW_AT_GNU_dwo_name);
    g_autofree char *path = NULL;
    Dwarf_Die split = { 0 };

    if (!name) {
        return unit->die;
    }
    path = g_build_filename(*name == '/' ? "" :
                            die_string(&unit->die, DW_AT_comp_dir) ?: "", name,
                            NULL);
    if (*path == '/' && checkout_guest_can_read(unit->checkout, path)) {
        dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
    }
    if (!split.cu) {
        *positions->problem = "a .dwo file is not where the compiler put it, "
                              "so inlined functions have no names";
    }
    return split.cu ? split : unit->die;
}

Position positions_find(Positions *positions, uint64_t address, bool *is_own)
{
    Unit *unit = ranges_find(positions->units, address);
    Dwarf_Line *row = unit ? dwarf_getsrc_die(&unit->die, address) : NULL;
    const Source *source;
    Inlining *innermost;
    int line;

    if (!row || dwarf_lineno(row, &line)) {
        return (Position) { 0 };
    }
    if (!unit->inlinings) {
        Dwarf_Die whole = find_whole_unit(positions, unit);

        unit->inlinings = ranges_new();
        unit->sources = g_hash_table_new(NULL, NULL);
        add_inlinings(unit, &whole, NULL, 0);
    }
    source = find_source(unit, dwarf_linesrc(row, NULL, NULL));
    if (!source) {
        return (Position) { 0 };
    }
    innermost = ranges_find(unit->inlinings, address);
    for (Inlining *i = innermost; i && source->is_library; i = i->outer) {
        const Source *user = find_calling_source(unit, i);

        if (user && !user->is_library) {
            *is_own = true;
            return make_position(positions, user,
                                 die_number(&i->die, DW_AT_call_line),
                                 i->outer);
        }
    }
    *is_own |= !source->is_library;
    return make_position(positions, source, line, innermost);
}
