/*
 * Find the files that hold a program's symbols and lines, where gdb would
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "guest/measuring/measuring.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"
#define BUILD_ID_SECTION ".note.gnu.build-id"
#define BUILD_ID_OFFSET (sizeof(Elf64_Nhdr) + sizeof(ELF_NOTE_GNU))
#define MAX_BUILD_ID 64
#define MAX_SECTIONS 1024
#define MAX_NAME_BYTES 16384

/* The first bytes of a section, followed by a NUL. */
typedef struct Section {
    size_t size;
    char bytes[PATH_MAX + 1];
} Section;

/*
 * A file's section headers and their names. Each is read in one piece, since
 * every read of a shared file waits for the host.
 */
typedef struct SectionTable {
    int fd;
    bool is_64_bit;
    size_t count;
    union {
        Elf64_Shdr elf64[MAX_SECTIONS];
        Elf32_Shdr elf32[MAX_SECTIONS];
    };
    char names[MAX_NAME_BYTES + 1];
} SectionTable;

static Elf64_Shdr header_at(const SectionTable *table, size_t index)
{
    const Elf32_Shdr *elf32 = &table->elf32[index];

    return table->is_64_bit ? table->elf64[index] : (Elf64_Shdr) {
        elf32->sh_name, .sh_offset = elf32->sh_offset,
        .sh_size = elf32->sh_size
    };
}

/* The result is valid until the next call. */
static const SectionTable *read_section_table(int fd)
{
    static SectionTable table;
    union {
        Elf64_Ehdr elf64;
        Elf32_Ehdr elf32;
    } file = { 0 };
    bool is_64_bit;
    size_t size, count, index;
    Elf64_Shdr names;
    ssize_t length;

    (void)!pread(fd, &file, sizeof(file), 0);
    is_64_bit = file.elf64.e_ident[EI_CLASS] == ELFCLASS64;
    size = is_64_bit ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
    count = is_64_bit ? file.elf64.e_shnum : file.elf32.e_shnum;
    index = is_64_bit ? file.elf64.e_shstrndx : file.elf32.e_shstrndx;
    length = pread(fd, table.elf64, MIN(count, MAX_SECTIONS) * size,
                   is_64_bit ? file.elf64.e_shoff : file.elf32.e_shoff);
    table.fd = fd;
    table.is_64_bit = is_64_bit;
    table.count = MAX(length, 0) / size;
    names = index < table.count ? header_at(&table, index)
                                : (Elf64_Shdr) { 0 };
    length = pread(fd, table.names, MIN(names.sh_size, MAX_NAME_BYTES),
                   names.sh_offset);
    memset(table.names + MAX(length, 0), 0, MAX_NAME_BYTES - MAX(length, 0));
    return &table;
}

/* Returns whether the section exists. @section may be NULL. */
static bool read_section(const SectionTable *table, const char *name,
                         Section *section)
{
    ssize_t size = 0;
    bool is_found = false;

    for (size_t i = 0; i < table->count && !is_found; i++) {
        Elf64_Shdr header = header_at(table, i);

        is_found = !strcmp(table->names + MIN(header.sh_name, MAX_NAME_BYTES),
                           name);
        if (is_found && section) {
            size = pread(table->fd, section->bytes,
                         MIN(header.sh_size, PATH_MAX), header.sh_offset);
        }
    }
    if (section) {
        section->size = MAX(size, 0);
        section->bytes[section->size] = '\0';
    }
    return is_found;
}

static size_t id_size(const Section *note)
{
    return MAX(note->size, BUILD_ID_OFFSET) - BUILD_ID_OFFSET;
}

/*
 * If the program has no build id, any file without one matches. The host then
 * checks that file against the checksum in .gnu_debuglink.
 */
static int open_if_id_matches(const char *path, const char *id, size_t size)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    Section note;

    read_section(read_section_table(fd), BUILD_ID_SECTION, &note);
    if (id_size(&note) == size &&
        !memcmp(note.bytes + BUILD_ID_OFFSET, id, size)) {
        return fd;
    }
    close(fd);
    return -1;
}

static int open_by_id(const char *id, size_t size)
{
    char path[PATH_MAX];
    char *end = stpcpy(path, DEBUG_DIRECTORY "/.build-id");

    for (size_t i = 0; i < MIN(size, MAX_BUILD_ID); i++) {
        end += sprintf(end, i < 2 ? "/%02x" : "%02x", (uint8_t)id[i]);
    }
    strcpy(end, ".debug");
    return size ? open_if_id_matches(path, id, size) : -1;
}

int debug_file_open(int program, const char *name)
{
    static const char *const places[][2] = {
        { "", "/.debug" }, { DEBUG_DIRECTORY, "" }, { "", "" },
    };
    const SectionTable *table = read_section_table(program);
    Section note, link;
    const char *id = note.bytes + BUILD_ID_OFFSET;
    char path[3 * PATH_MAX];
    int fd;

    if (read_section(table, ".debug_info", NULL)) {
        return -1;
    }
    read_section(table, BUILD_ID_SECTION, &note);
    read_section(table, ".gnu_debuglink", &link);
    fd = open_by_id(id, id_size(&note));
    if (fd >= 0 || !link.size) {
        return fd;
    }
    for (size_t i = 0; i < ARRAY_SIZE(places) && fd < 0; i++) {
        snprintf(path, sizeof(path), "%s%.*s%s/%s", places[i][0],
                 (int)(strrchr(name, '/') - name), name, places[i][1],
                 link.bytes);
        fd = open_if_id_matches(path, id, id_size(&note));
    }
    return fd;
}

/* A relative @link starts from the directory of the file @fd. */
static void resolve_link(int fd, const char *link, char path[2 * PATH_MAX])
{
    char own[32], name[PATH_MAX] = "";
    const char *slash;

    snprintf(own, sizeof(own), "/proc/self/fd/%d", fd);
    (void)!readlink(own, name, sizeof(name) - 1);
    slash = *link == '/' ? NULL : strrchr(name, '/');
    snprintf(path, 2 * PATH_MAX, "%.*s%s", slash ? (int)(slash + 1 - name) : 0,
             name, link);
}

int debug_file_open_shared(int debug)
{
    char path[2 * PATH_MAX];
    Section link;
    size_t start;
    int fd;

    read_section(read_section_table(debug), ".gnu_debugaltlink", &link);
    start = strlen(link.bytes) + 1;
    if (start >= link.size) {
        return -1;
    }
    fd = open_by_id(link.bytes + start, link.size - start);
    if (fd >= 0) {
        return fd;
    }
    resolve_link(debug, link.bytes, path);
    return open_if_id_matches(path, link.bytes + start, link.size - start);
}
