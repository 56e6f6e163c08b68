/*
 * A program or library that the guest has sent, with its debug files
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <elfutils/libdwelf.h>
#include <unistd.h>
#include <zlib.h>

#include "profiler/binary.h"
#include "profiler/positions.h"

#define GLIBC_BANNER "GNU C Library ("
#define MAX_BANNER 80

struct Binary {
    Elf *files[FILE_ROLES];
    GArray *segments;
    Ranges *symbols;
    Positions *positions;
    bool has_sought_positions;
    bool is_go;
};

static Elf *map_file(int fd)
{
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);

    return elf_kind(elf) == ELF_K_ELF && !elf_cntl(elf, ELF_C_FDDONE) ? elf
                                                                      : NULL;
}

static uint32_t checksum(Elf *elf)
{
    size_t size = 0;
    const char *bytes = elf_rawfile(elf, &size);

    return crc32_z(0, (const Bytef *)bytes, size);
}

/* The guest has compared the build ids, where there are any. */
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

Binary *binary_open(const int fds[FILE_ROLES])
{
    Binary binary = { { 0 } };
    Elf *code, **debug = &binary.files[FILE_DEBUG];

    elf_version(EV_CURRENT);
    for (int role = 0; role < FILE_ROLES; role++) {
        binary.files[role] = map_file(fds[role]);
    }
    code = binary.files[FILE_CODE];
    if (code) {
        *debug = *debug && belong_together(code, *debug) ? *debug : NULL;
        binary.segments = read_segments(code);
        binary.symbols = symbols_read(code, fds[FILE_CODE],
                                      *debug ? fds[FILE_DEBUG] : -1);
        binary.is_go = elf_find_section(code, ".note.go.buildid");
    }
    for (int role = 0; role < FILE_ROLES; role++) {
        close(fds[role]);
    }
    return code ? g_memdup2(&binary, sizeof(binary)) : NULL;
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

const Symbol *binary_symbol(const Binary *binary, uint64_t address)
{
    return ranges_find(binary->symbols, address);
}

const char *binary_demangle(const Binary *binary, const Symbol *symbol)
{
    return symbols_demangle(symbol->name, binary->is_go);
}

Position binary_position(Binary *binary, uint64_t address)
{
    if (!binary->has_sought_positions) {
        binary->has_sought_positions = true;
        binary->positions = positions_open(
            binary->files[FILE_DEBUG] ?: binary->files[FILE_CODE],
            binary->files[FILE_SHARED_DEBUG], binary->is_go);
    }
    return binary->positions ? positions_find(binary->positions, address)
                             : (Position) { 0 };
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
