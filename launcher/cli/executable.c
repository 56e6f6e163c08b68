/*
 * Look at the command's executable, before the guest runs it
 *
 * A guest may have written the file, and only the profiler's process is
 * confined enough to hand such a file to libelf.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include "cli/executable.h"
#include "protocol/frame.h"
#include "util/paths.h"
#include "util/place.h"

#define MAX_SYMBOL_BYTES (256 << 20)

/* Returns the host's name for the guest's @path, or NULL if it has none. */
static char *host_path(const VmConfig *vm, const char *path)
{
    g_autofree char *whole = g_canonicalize_filename(path, vm->shares[0].guest);
    const char *guest = "", *host = vm->root_directory;

    if (path_is_within(whole, FIXED_SHARE_PATH)) {
        guest = FIXED_SHARE_PATH;
        host = vm->shares[0].host;
    }
    for (int i = 0; i < vm->share_count; i++) {
        const char *places[] = { vm->shares[i].guest, vm->shares[i].alias };

        for (size_t j = 0; j < G_N_ELEMENTS(places) && places[j]; j++) {
            if (path_is_within(whole, places[j]) &&
                strlen(places[j]) >= strlen(guest)) {
                guest = places[j];
                host = vm->shares[i].host;
            }
        }
    }
    return host ? g_build_filename(host, whole + strlen(guest), NULL) : NULL;
}

static int open_guest_file(const VmConfig *vm, const char *path)
{
    g_autofree char *name = host_path(vm, path);
    Place place;
    int fd;

    if (!name || !place_find_input(&place, name, NULL)) {
        return -1;
    }
    fd = place.path ? place_open(&place, O_RDONLY | O_NONBLOCK) : -1;
    place_free(&place);
    return fd;
}

static int open_executable(const SessionConfig *config)
{
    const char *name = config->program ?: config->command[0];
    g_auto(GStrv) folders = g_strsplit(
        g_environ_getenv(config->variables, "PATH") ?: GUEST_PATH, ":", 0);
    int fd = -1;

    if (strchr(name, '/')) {
        return open_guest_file(&config->vm, name);
    }
    for (char **folder = folders; *folder && fd < 0; folder++) {
        g_autofree char *path = g_build_filename(*folder, name, NULL);

        fd = open_guest_file(&config->vm, path);
    }
    return fd;
}

static void read_string_tables(int fd, GString *tables)
{
    Elf64_Ehdr file;
    Elf64_Shdr section;

    if (pread(fd, &file, sizeof(file), 0) != sizeof(file) ||
        memcmp(file.e_ident, ELFMAG, SELFMAG) ||
        file.e_ident[EI_CLASS] != ELFCLASS64) {
        return;
    }
    for (size_t i = 0; i < file.e_shnum &&
         pread(fd, &section, sizeof(section),
               file.e_shoff + i * sizeof(section)) == sizeof(section); i++) {
        size_t start = tables->len;

        if (section.sh_type == SHT_STRTAB &&
            section.sh_size <= MAX_SYMBOL_BYTES - start) {
            g_string_set_size(tables, start + section.sh_size);
            if (pread(fd, tables->str + start, section.sh_size,
                      section.sh_offset) != section.sh_size) {
                g_string_truncate(tables, start);
                return;
            }
        }
    }
}

GString *executable_read_symbols(const SessionConfig *config)
{
    GString *tables = g_string_new(NULL);
    int fd = open_executable(config);

    if (fd >= 0) {
        read_string_tables(fd, tables);
        close(fd);
    }
    return tables;
}
