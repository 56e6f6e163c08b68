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

/* The start of a section, with a NUL after it */
typedef struct Section {
    size_t size;
    char bytes[PATH_MAX + 1];
} Section;

static bool read_header(int fd, const Elf64_Ehdr *file, int index,
                        Elf64_Shdr *header)
{
    return pread(fd, header, sizeof(*header), file->e_shoff +
                 index * sizeof(*header)) == sizeof(*header);
}

static bool read_section(int fd, const char *name, Section *section)
{
    Elf64_Ehdr file = { 0 };
    Elf64_Shdr names, header;

    *section = (Section) { 0 };
    (void)!pread(fd, &file, sizeof(file), 0);
    if (file.e_ident[EI_CLASS] != ELFCLASS64 ||
        !read_header(fd, &file, file.e_shstrndx, &names)) {
        return false;
    }
    for (int i = 0; i < file.e_shnum && read_header(fd, &file, i, &header);
         i++) {
        char found[sizeof(BUILD_ID_SECTION) + 1] = "";

        (void)!pread(fd, found, sizeof(found) - 1,
                     names.sh_offset + header.sh_name);
        if (!strcmp(found, name)) {
            ssize_t size = pread(fd, section->bytes,
                                 MIN(header.sh_size, PATH_MAX),
                                 header.sh_offset);

            section->size = MAX(size, 0);
            return true;
        }
    }
    return false;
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

    read_section(fd, BUILD_ID_SECTION, &note);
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
    Section note, link;
    const char *id = note.bytes + BUILD_ID_OFFSET;
    char path[3 * PATH_MAX];
    int fd;

    if (read_section(program, ".debug_info", &link)) {
        return -1;
    }
    read_section(program, BUILD_ID_SECTION, &note);
    fd = open_by_id(id, id_size(&note));
    if (fd >= 0 || !read_section(program, ".gnu_debuglink", &link)) {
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

int debug_file_open_shared(int debug)
{
    Section link;
    size_t start;
    int fd;

    read_section(debug, ".gnu_debugaltlink", &link);
    start = strlen(link.bytes) + 1;
    if (start >= link.size) {
        return -1;
    }
    fd = open_by_id(link.bytes + start, link.size - start);
    return fd >= 0 ? fd : open_matching(link.bytes, link.bytes + start,
                                        link.size - start);
}
