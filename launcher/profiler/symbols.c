/*
 * The functions of an ELF file, by address
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <elfutils/libdwfl.h>
#include <libiberty/demangle.h>
#include <unistd.h>

#include "profiler/symbols.h"
#include "results/result.h"

#define SUFFIXES "(\\.(cold|localalias)|\\.(cold|part|isra|constprop|llvm|" \
                 "lto_priv|__uniq|specialized)\\.[0-9]+)*(@.*)?$"

typedef struct Candidate {
    Symbol symbol;
    uint64_t size, section_end;
    bool is_local, is_data;
} Candidate;

const char *symbols_demangle(const char *name, bool is_go,
                             bool with_parameters)
{
    static GRegex *suffixes;
    g_autofree char *bare = NULL, *plain = NULL;

    if (is_go) {
        return result_text(name);
    }
    if (strpbrk(name, ".@")) {
        suffixes = suffixes ?: g_regex_new(SUFFIXES, G_REGEX_RAW, 0, NULL);
        bare = g_regex_replace_literal(suffixes, name, -1, 0, "", 0, NULL);
        name = bare && *bare ? bare : name;
    }
    plain = cplus_demangle(name, DMGL_ANSI | DMGL_AUTO |
                                 (with_parameters ? DMGL_PARAMS : 0));
    return result_text(plain ?: name);
}

Elf_Scn *elf_find_section(Elf *elf, const char *name)
{
    Elf_Scn *section = NULL;
    GElf_Shdr header;
    size_t names;

    while (!elf_getshdrstrndx(elf, &names) &&
           (section = elf_nextscn(elf, section))) {
        if (gelf_getshdr(section, &header) &&
            !g_strcmp0(elf_strptr(elf, names, header.sh_name), name)) {
            break;
        }
    }
    return section;
}

/*
 * The guest has already sent the debug file. libdwfl must not search the host
 * for a name that comes from the guest.
 */
static int refuse_debuginfo(Dwfl_Module *module, void **data, const char *name,
                            Dwarf_Addr base, const char *file, const char *link,
                            GElf_Word crc, char **found)
{
    return -1;
}

/* Assemblers add labels that mark no function. */
static bool names_code(const char *name, const GElf_Sym *symbol)
{
    int type = GELF_ST_TYPE(symbol->st_info);

    return name && *name &&
           (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT ||
            (type == STT_NOTYPE && *name != '$' && *name != '.'));
}

/* On POWER, the linker puts its stubs in .text, and gives them symbols. */
static bool names_stub(const char *name)
{
    return strstr(name, ".plt_call.") || strstr(name, ".plt_branch.") ||
           g_str_has_prefix(name, "__plt_") ||
           g_str_has_prefix(name, "__glink");
}

/* libdwfl picks the fullest symbol table, and unpacks .gnu_debugdata. */
static void add_candidates(GArray *candidates, GStringChunk *names, int fd,
                           uint64_t address_mask)
{
    static const Dwfl_Callbacks callbacks = {
        .find_debuginfo = refuse_debuginfo
    };
    Dwfl *dwfl = dwfl_begin(&callbacks);
    Dwfl_Module *module = dwfl_report_elf(dwfl, "", "", dup(fd), 0, true);
    int count = module ? dwfl_module_getsymtab(module) : 0;

    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        GElf_Word index;
        GElf_Shdr section;
        Elf *elf;
        const char *name = dwfl_module_getsym_info(module, i, &symbol, &start,
                                                   &index, &elf, NULL);

        if (names_code(name, &symbol) &&
            gelf_getshdr(elf_getscn(elf, index), &section) &&
            (section.sh_flags & (symbol.st_size ? SHF_ALLOC : SHF_EXECINSTR)) &&
            (section.sh_type != SHT_NOBITS ||
             (section.sh_flags & SHF_EXECINSTR))) {
            Candidate candidate = {
                { g_string_chunk_insert(names, name), start & address_mask },
                symbol.st_size, section.sh_addr + section.sh_size,
                GELF_ST_BIND(symbol.st_info) == STB_LOCAL,
                GELF_ST_TYPE(symbol.st_info) == STT_OBJECT
            };

            g_array_append_val(candidates, candidate);
        }
    }
    dwfl_end(dwfl);
}

/* Among aliases, the one that a program would call comes first. */
static int by_start(const void *first, const void *second)
{
    const Candidate *a = first, *b = second;
    const char *x = a->symbol.name, *y = b->symbol.name;

    return ORDER(a->symbol.start, b->symbol.start) ?:
           ORDER(a->is_data, b->is_data) ?:
           ORDER(!a->size, !b->size) ?: ORDER(strspn(x, "_"), strspn(y, "_")) ?:
           ORDER(a->is_local, b->is_local) ?:
           ORDER(strcspn(x, "@"), strcspn(y, "@")) ?: strcmp(x, y);
}

static bool overlaps_other_code(Elf *elf, Elf_Scn *own, const GElf_Shdr *header)
{
    Elf_Scn *section = NULL;
    GElf_Shdr other;

    while ((section = elf_nextscn(elf, section))) {
        if (section != own && gelf_getshdr(section, &other) &&
            (other.sh_flags & SHF_EXECINSTR) && other.sh_size &&
            (other.sh_addr - header->sh_addr < header->sh_size ||
             header->sh_addr - other.sh_addr < other.sh_size)) {
            return true;
        }
    }
    return false;
}

/*
 * Stubs are charged to their callers. A damaged section header that overlaps
 * other code would misplace that code's costs, so such a section is ignored.
 */
static void add_stubs(Ranges *symbols, Elf *elf)
{
    static const char *const names[] = {
        ".plt", ".plt.got", ".plt.sec", ".iplt", ".glink",
    };
    static Symbol stub;
    GElf_Shdr header;

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        Elf_Scn *section = elf_find_section(elf, names[i]);

        if (gelf_getshdr(section, &header) &&
            !overlaps_other_code(elf, section, &header)) {
            ranges_set(symbols, header.sh_addr, header.sh_addr + header.sh_size,
                       &stub);
        }
    }
}

Ranges *symbols_read(Elf *elf, int code, int debug)
{
    GArray *all = g_array_new(false, false, sizeof(Candidate));
    GStringChunk *names = g_string_chunk_new(1 << 16);
    Ranges *symbols = ranges_new();
    GElf_Ehdr header = { 0 };
    uint64_t covered = 0, mask;

    /* The lowest bit of an Arm function's address marks Thumb code. */
    gelf_getehdr(elf, &header);
    mask = header.e_machine == EM_ARM ? ~1ull : ~0ull;
    add_candidates(all, names, code, mask);
    if (debug >= 0) {
        add_candidates(all, names, debug, mask);
    }
    g_array_sort(all, by_start);
    for (Candidate *c = (Candidate *)all->data, *last = c + all->len, *next = c;
         c != last; c = next) {
        uint64_t start = c->symbol.start, end = start + c->size;

        while (++next != last && next->symbol.start == start) {
            next[-1].symbol.alias = &next->symbol;
        }
        /*
         * A label with no size extends to the next symbol, unless it lies
         * inside a function.
         */
        if (c->size) {
            covered = MAX(covered, end);
        } else if (start >= covered) {
            end = MIN(c->section_end, next != last ? next->symbol.start : -1);
        }
        c->symbol.name = names_stub(c->symbol.name) ? NULL : c->symbol.name;
        ranges_set(symbols, start, end, &c->symbol);
    }
    add_stubs(symbols, elf);
    return symbols;
}
