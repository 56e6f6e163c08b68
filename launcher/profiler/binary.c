/*
 * A program or library that the guest has sent, with its debug files
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <elfutils/libdwelf.h>
#include <unistd.h>
#include <zlib.h>

#include "profiler/binary.h"
#include "profiler/go-table.h"
#include "profiler/positions.h"
#include "util/output.h"

#define GLIBC_BANNER "GNU C Library ("
#define MAX_BANNER 80

struct Binary {
    Elf *files[FILE_ROLES];
    GArray *segments;
    Ranges *symbols;
    Positions *positions;
    const char *problem;
    const uint8_t *bytes;
    size_t size;
    uint16_t machine;
    bool is_go, is_x86;
};

static Elf *map_file(int fd)
{
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);

    if (elf_kind(elf) != ELF_K_ELF || elf_cntl(elf, ELF_C_FDDONE)) {
        return NULL;
    }
    return elf;
}

static uint32_t checksum(Elf *elf)
{
    size_t size = 0;
    const char *bytes = elf_rawfile(elf, &size);

    return crc32_z(0, (const Bytef *)bytes, size);
}

/*
 * Where there is a build ID, the guest has already matched the debug file by
 * it. Otherwise check the debug link's CRC.
 */
static bool belong_together(Elf *code, Elf *debug)
{
    const void *id;
    GElf_Word crc;

    return dwelf_elf_gnu_build_id(code, &id) > 0 ||
           (dwelf_elf_gnu_debuglink(code, &crc) && crc == checksum(debug));
}

static GArray *read_segments(Elf *elf)
{
    GArray *segments = g_array_new(false, false, sizeof(GElf_Phdr));
    GElf_Phdr header;

    for (int i = 0; i < UINT8_MAX && gelf_getphdr(elf, i, &header); i++) {
        if (header.p_type == PT_LOAD) {
            g_array_append_val(segments, header);
        }
    }
    return segments;
}

static void read_files(Binary *binary, const Checkout *checkout,
                       const int fds[FILE_ROLES])
{
    Elf *code = binary->files[FILE_CODE], *debug = binary->files[FILE_DEBUG];
    GElf_Ehdr header = { 0 };

    if (debug && !belong_together(code, debug)) {
        binary->problem = "its debug file is of another build";
        debug = NULL;
    }
    gelf_getehdr(code, &header);
    binary->machine = gelf_getclass(code) == ELFCLASS64 ? header.e_machine
                                                        : EM_NONE;
    binary->is_x86 = header.e_machine == EM_X86_64 ||
                     header.e_machine == EM_386;
    binary->bytes = (uint8_t *)elf_rawfile(code, &binary->size);
    binary->segments = read_segments(code);
    binary->symbols = symbols_read(code, fds[FILE_CODE],
                                   debug ? fds[FILE_DEBUG] : -1);
    binary->is_go = elf_find_section(code, ".note.go.buildid") ||
                    elf_find_section(code, ".gopclntab");
    if (binary->is_go && !elf_find_section(debug ?: code, ".symtab")) {
        go_table_read(code, binary->symbols);
    }
    binary->positions = positions_open(checkout, debug ?: code,
                                       binary->files[FILE_SHARED_DEBUG],
                                       binary->is_go, &binary->problem);
}

Binary *binary_open(const Checkout *checkout, const int fds[FILE_ROLES])
{
    g_autofree Binary *binary = g_new0(Binary, 1);

    elf_version(EV_CURRENT);
    for (int role = 0; role < FILE_ROLES; role++) {
        binary->files[role] = map_file(fds[role]);
    }
    if (binary->files[FILE_CODE]) {
        read_files(binary, checkout, fds);
    }
    for (int role = 0; role < FILE_ROLES; role++) {
        close(fds[role]);
    }
    return binary->files[FILE_CODE] ? g_steal_pointer(&binary) : NULL;
}

uint16_t binary_machine(const Binary *binary)
{
    return binary->machine;
}

uint64_t binary_address(const Binary *binary, uint64_t offset)
{
    FOR_EACH(GElf_Phdr, segment, binary->segments) {
        if (offset - segment->p_offset < segment->p_filesz) {
            return offset - segment->p_offset + segment->p_vaddr;
        }
    }
    return 0;
}

uint64_t binary_code_bias(const Binary *binary)
{
    FOR_EACH(GElf_Phdr, segment, binary->segments) {
        if (segment->p_flags & PF_X) {
            return segment->p_offset - segment->p_vaddr;
        }
    }
    return 0;
}

bool binary_copy(const Binary *binary, int fd)
{
    return !output_write_all(fd, binary->bytes, binary->size);
}

const Symbol *binary_symbol(const Binary *binary, uint64_t address)
{
    return ranges_find(binary->symbols, address);
}

const char *binary_demangle(const Binary *binary, const Symbol *symbol,
                            bool with_parameters)
{
    return symbols_demangle(symbol->name, binary->is_go, with_parameters);
}

Position binary_position(const Binary *binary, uint64_t address, bool *is_own)
{
    *is_own |= !binary->positions;
    return binary->positions
           ? positions_find(binary->positions, address, is_own)
           : (Position) { 0 };
}

const char *binary_debug_problem(const Binary *binary)
{
    return binary->problem;
}

static bool is_inside(const Binary *binary, uint64_t offset, uint64_t size)
{
    return offset <= binary->size && size <= binary->size - offset;
}

bool binary_has_bytes(const Binary *binary, uint64_t offset, const void *bytes,
                      size_t size)
{
    return is_inside(binary, offset, size) &&
           !memcmp(binary->bytes + offset, bytes, size);
}

uint64_t binary_search(const Binary *binary, const void *bytes, size_t size,
                       size_t *searched)
{
    FOR_EACH(GElf_Phdr, segment, binary->segments) {
        const uint8_t *start, *end, *found;

        if (!(segment->p_flags & PF_X) ||
            !is_inside(binary, segment->p_offset, segment->p_filesz)) {
            continue;
        }
        start = binary->bytes + segment->p_offset;
        end = start + segment->p_filesz;
        found = memmem(start, end - start, bytes, size);
        *searched += segment->p_filesz;
        if (found && !memmem(found + 1, end - found - 1, bytes, size)) {
            return found - binary->bytes;
        }
    }
    return 0;
}

/*
 * On x86, an address takes the last four bytes of a long instruction. On the
 * other architectures, some bits of the top byte are never part of one.
 */
uint32_t binary_opcode(const Binary *binary, uint64_t offset, size_t length)
{
    size_t kept = length > 4 ? MIN(length - 4, 3) : length;
    uint32_t hash = length;

    if (!length || !is_inside(binary, offset, length)) {
        return 0;
    }
    if (binary->is_x86) {
        for (size_t i = 0; i < kept; i++) {
            hash = hash * 257 + binary->bytes[offset + i];
        }
    } else {
        hash = binary->bytes[offset + length - 1] & 0x9c;
    }
    hash = (hash + 1) * 0x9e3779b1;
    return hash ^ hash >> 15;
}

static void add_glibc_version(GString *text, Elf *elf)
{
    size_t size = 0;
    const char *bytes = elf_rawfile(elf, &size);
    const char *start = memmem(bytes, size, GLIBC_BANNER, strlen(GLIBC_BANNER));
    const char *end = start ? memchr(start, ')', MIN(bytes + size - start,
                                                     MAX_BANNER)) : NULL;

    if (end) {
        start += strlen(GLIBC_BANNER);
        g_string_append_printf(text, "%.*s, ", (int)(end - start), start);
    }
}

char *binary_identity(const Binary *binary, const char *name)
{
    Elf *elf = binary->files[FILE_CODE];
    GString *text = g_string_new(NULL);
    const void *id;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &id);

    if (g_str_has_prefix(name, "libc.")) {
        add_glibc_version(text, elf);
    }
    if (size <= 0) {
        g_string_append_printf(text, "checksum %08x", checksum(elf));
    }
    for (int i = 0; i < MIN(size, 8); i++) {
        g_string_append_printf(text, "%s%02x", i ? "" : "build ",
                               ((const uint8_t *)id)[i]);
    }
    return g_string_free(text, false);
}
