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

#include "guest/init.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"
#define BUILD_ID_SECTION ".note.gnu.build-id"
#define BUILD_ID_OFFSET (sizeof(Elf64_Nhdr) + sizeof(ELF_NOTE_GNU))
#define MAX_BUILD_ID 64
#define MAX_SECTIONS 1024
#define MAX_NAME_BYTES 16384

/* The start of a section, with a NUL after it */
typedef struct Section {
    size_t size;
    char bytes[PATH_MAX + 1];
} Section;

/* Each read of a shared file waits for the host, so take these at once. */
typedef struct Tables {
    int fd;
    bool is_wide;
    size_t count;
    union {
        Elf64_Shdr wide[MAX_SECTIONS];
        Elf32_Shdr narrow[MAX_SECTIONS];
    };
    char names[MAX_NAME_BYTES + 1];
} Tables;

static Elf64_Shdr header_at(const Tables *tables, size_t index)
{
    const Elf32_Shdr *narrow = &tables->narrow[index];

    return tables->is_wide ? tables->wide[index] : (Elf64_Shdr) {
        narrow->sh_name, .sh_offset = narrow->sh_offset,
        .sh_size = narrow->sh_size
    };
}

/* They last until the next call. */
static const Tables *read_tables(int fd)
{
    static Tables tables;
    union {
        Elf64_Ehdr wide;
        Elf32_Ehdr narrow;
    } file = { 0 };
    bool is_wide;
    size_t size, count, index;
    Elf64_Shdr names;
    ssize_t length;

    (void)!pread(fd, &file, sizeof(file), 0);
    is_wide = file.wide.e_ident[EI_CLASS] == ELFCLASS64;
    size = is_wide ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
    count = is_wide ? file.wide.e_shnum : file.narrow.e_shnum;
    index = is_wide ? file.wide.e_shstrndx : file.narrow.e_shstrndx;
    length = pread(fd, tables.wide, MIN(count, MAX_SECTIONS) * size,
                   is_wide ? file.wide.e_shoff : file.narrow.e_shoff);
    tables.fd = fd;
    tables.is_wide = is_wide;
    tables.count = MAX(length, 0) / size;
    names = index < tables.count ? header_at(&tables, index)
                                 : (Elf64_Shdr) { 0 };
    length = pread(fd, tables.names, MIN(names.sh_size, MAX_NAME_BYTES),
                   names.sh_offset);
    memset(tables.names + MAX(length, 0), 0, MAX_NAME_BYTES - MAX(length, 0));
    return &tables;
}

/* With no @section, only tells whether there is one. */
static bool read_section(const Tables *tables, const char *name,
                         Section *section)
{
    ssize_t size = 0;
    bool is_found = false;

    for (size_t i = 0; i < tables->count && !is_found; i++) {
        Elf64_Shdr header = header_at(tables, i);

        is_found = !strcmp(tables->names + MIN(header.sh_name, MAX_NAME_BYTES),
                           name);
        if (is_found && section) {
            size = pread(tables->fd, section->bytes,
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

/* The host holds a file that has no id against the link's checksum. */
static int open_matching(const char *path, const char *id, size_t size)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    Section note;

    read_section(read_tables(fd), BUILD_ID_SECTION, &note);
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
    return size ? open_matching(path, id, size) : -1;
}

int debug_file_open(int program, const char *name)
{
    static const char *const places[][2] = {
        { "", "/.debug" }, { DEBUG_DIRECTORY, "" }, { "", "" },
    };
    const Tables *tables = read_tables(program);
    Section note, link;
    const char *id = note.bytes + BUILD_ID_OFFSET;
    char path[3 * PATH_MAX];
    int fd;

    if (read_section(tables, ".debug_info", NULL)) {
        return -1;
    }
    read_section(tables, BUILD_ID_SECTION, &note);
    read_section(tables, ".gnu_debuglink", &link);
    fd = open_by_id(id, id_size(&note));
    if (fd >= 0 || !link.size) {
        return fd;
    }
    for (size_t i = 0; i < ARRAY_SIZE(places) && fd < 0; i++) {
        snprintf(path, sizeof(path), "%s%.*s%s/%s", places[i][0],
                 (int)(strrchr(name, '/') - name), name, places[i][1],
                 link.bytes);
        fd = open_matching(path, id, id_size(&note));
    }
    return fd;
}

/* A relative link starts at the folder of the file that has it. */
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

    read_section(read_tables(debug), ".gnu_debugaltlink", &link);
    start = strlen(link.bytes) + 1;
    if (start >= link.size) {
        return -1;
    }
    fd = open_by_id(link.bytes + start, link.size - start);
    if (fd >= 0) {
        return fd;
    }
    resolve_link(debug, link.bytes, path);
    return open_matching(path, link.bytes + start, link.size - start);
}
