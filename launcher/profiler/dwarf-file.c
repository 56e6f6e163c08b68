/*
 * Open DWARF data, including forms that libdw can't open by itself
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <gelf.h>
#include <libdeflate.h>
#include <zstd.h>

#include "profiler/dwarf-file.h"
#include "profiler/symbols.h"
#include "protocol/code-messages.h"

#define COMPRESSED_BY_ZSTD 2

static bool decompress(unsigned format, void *bytes, size_t size,
                       const void *packed, size_t packed_size)
{
    static struct libdeflate_decompressor *zlib;

    if (format == COMPRESSED_BY_ZSTD) {
        return ZSTD_decompress(bytes, size, packed, packed_size) == size;
    }
    zlib = zlib ?: libdeflate_alloc_decompressor();
    return format == ELFCOMPRESS_ZLIB &&
           !libdeflate_zlib_decompress(zlib, packed, packed_size, bytes, size,
                                       NULL);
}

/*
 * Decompresses a section in place. Debian 12's libelf knows only zlib, and
 * takes longer for the C library's debug data than a short command runs.
 */
static void unpack(Elf *elf, Elf_Scn *section)
{
    size_t skipped = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
    Elf_Data *views[2];
    GElf_Chdr packing;
    GElf_Shdr header;
    void *bytes;

    if (!gelf_getshdr(section, &header) || !gelf_getchdr(section, &packing) ||
        packing.ch_size > MAX_FILE_SIZE) {
        return;
    }
    views[0] = elf_rawdata(section, NULL);
    views[1] = elf_getdata(section, NULL);
    if (!views[0] || !views[1]) {
        return;
    }
    bytes = g_try_malloc(packing.ch_size);
    if (!bytes || !decompress(packing.ch_type, bytes, packing.ch_size,
                              (char *)views[0]->d_buf + skipped,
                              views[0]->d_size - skipped)) {
        g_free(bytes);
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++) {
        views[i]->d_buf = bytes;
        views[i]->d_size = packing.ch_size;
        views[i]->d_type = ELF_T_BYTE;
    }
    header.sh_flags &= ~SHF_COMPRESSED;
    gelf_update_shdr(section, &header);
}

Dwarf *dwarf_file_open(Elf *elf)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        unpack(elf, section);
    }
    return dwarf_begin_elf(elf, DWARF_C_READ, NULL);
}

/*
 * libdw refuses a file whose only debug section is .debug_str, but accepts one
 * that also has .debug_frame. So give that name to the build ID's note.
 */
Dwarf *dwarf_file_open_shared(Elf *elf)
{
    GElf_Shdr note;
    size_t names;

    if (!elf_find_section(elf, ".debug_info") &&
        gelf_getshdr(elf_find_section(elf, ".note.gnu.build-id"), &note) &&
        !elf_getshdrstrndx(elf, &names)) {
        strcpy(elf_strptr(elf, names, note.sh_name), ".debug_frame");
    }
    return dwarf_file_open(elf);
}
