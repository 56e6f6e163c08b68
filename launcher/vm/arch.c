/*
 * Read data/arches.ini, which says how each architecture is run
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "util/error.h"
#include "util/paths.h"
#include "vm/arch.h"

static GKeyFile *table;
static GPtrArray *arches;

/* Looks for @key in the variant's @section, and then in the architecture's. */
static char *text_of(const char *name, const char *section, const char *key)
{
    return g_key_file_get_value(table, section, key, NULL) ?:
           g_key_file_get_value(table, name, key, NULL);
}

static GStrv list_of(const char *name, const char *section, const char *key)
{
    g_autofree char *text = text_of(name, section, key);

    return g_strsplit(text ?: "", " ", 0);
}

static Arch *read_arch(const char *name, const char *section)
{
#define FIELD(read, key) .key = read(name, section, #key)
    Arch arch = {
        .name = g_strdup(name),
        FIELD(list_of, aliases),
        FIELD(text_of, machine),
        FIELD(text_of, machine_options),
        FIELD(text_of, cpu),
        FIELD(text_of, cpu_options),
        FIELD(text_of, steady_cpu_options),
        FIELD(list_of, pairs),
        FIELD(text_of, console),
        FIELD(text_of, kernel_options),
        FIELD(text_of, firmware),
        FIELD(text_of, firmware_gave_up),
        FIELD(text_of, acpi_firmware),
        FIELD(list_of, modules),
        FIELD(list_of, buses),
        FIELD(list_of, faults),
        FIELD(text_of, coresight),
        FIELD(list_of, argument_registers),
        .local_entry = g_key_file_get_integer(table, name, "local_entry", NULL),
        .needs_default_devices =
            g_key_file_get_boolean(table, name, "needs_default_devices", NULL),
        .elf_machine = g_key_file_get_integer(table, name, "elf_machine", NULL),
    };

    return g_memdup2(&arch, sizeof(arch));
}

bool arch_load(GError **error)
{
    g_autofree char *path = data_path("data/arches.ini");
    g_auto(GStrv) sections = NULL;

    table = g_key_file_new();
    arches = g_ptr_array_new();
    if (!g_key_file_load_from_file(table, path, 0, error)) {
        g_prefix_error(error, "cannot read %s: ", path);
        return false;
    }
    sections = g_key_file_get_groups(table, NULL);
    for (char **section = sections; *section; section++) {
        if (!strchr(*section, ' ')) {
            g_ptr_array_add(arches, read_arch(*section, *section));
        }
    }
    return arches->len || error_set(error, "%s names no architecture", path);
}

const Arch *arch_at(int index)
{
    return index < arches->len ? arches->pdata[index] : NULL;
}

const Arch *arch_find(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    const Arch *arch;

    for (int i = 0; (arch = arch_at(i)); i++) {
        if (g_str_equal(arch->name, lower) ||
            g_strv_contains((const char **)arch->aliases, lower)) {
            break;
        }
    }
    return arch;
}

const Arch *arch_variant(const Arch *arch, const char *variant)
{
    g_autofree char *section = g_strjoin(" ", arch->name, variant, NULL);

    return read_arch(arch->name, section);
}

char *arch_list(void)
{
    GString *list = g_string_new(arch_at(0)->name);

    for (int i = 1; arch_at(i); i++) {
        g_string_append_printf(list, ", %s", arch_at(i)->name);
    }
    return g_string_free(list, false);
}
