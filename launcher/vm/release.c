/*
 * The parts that a release archive brings along
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "util/cache.h"
#include "util/error.h"
#include "util/paths.h"
#include "vm/parts.h"

/* The layout of an archive is set by provision/release.py. */
static char *part_of(const Arch *arch, const char *name)
{
    return g_build_filename(release_directory(), "guests", arch->name, name,
                            NULL);
}

/* Returns the file's text, or NULL, and frees @path. */
static char *read_taking_path(char *path)
{
    char *text = NULL;

    g_file_get_contents(path, &text, NULL, NULL);
    g_free(path);
    return text;
}

bool release_refuse(const char *what, const char *needs, GError **error)
{
    g_autofree char *source = data_path("perfvm");

    return error_set(error, "%s needs %s, which this archive lacks; on Debian "
                     "or Ubuntu, run %s instead", what, needs, source);
}

static bool check_guest(const Arch *arch, GError **error)
{
    g_autofree char *theirs = read_taking_path(part_of(arch, "build"));
    g_autofree char *ours =
        read_taking_path(g_build_filename(release_directory(), "build", NULL));
    g_autoptr(GString) others = g_string_new(NULL);

    if (theirs) {
        return !g_strcmp0(ours, theirs) ||
               error_set(error, "the %s guest in %s is from another build of "
                         "perfvm; unpack this build's archive for it",
                         arch->name, release_directory());
    }
    for (unsigned int i = 0; arch_at(i); i++) {
        g_autofree char *directory = part_of(arch_at(i), NULL);

        if (g_file_test(directory, G_FILE_TEST_IS_DIR)) {
            g_string_append_printf(others, ", or give --arch %s",
                                   arch_at(i)->name);
        }
    }
    return error_set(error, "%s has no %s guest; unpack that archive over it%s",
                     release_directory(), arch->name, others->str);
}

static bool check_options(const VmConfig *config, GError **error)
{
    if (*config->packages) {
        return release_refuse("--package", "apt and Python", error);
    }
    if (config->perf) {
        return release_refuse("--perf", "Python", error);
    }
    if (config->kernel && (vm_has_bundled_kernel(config) ||
                           g_file_test(config->kernel, G_FILE_TEST_IS_DIR))) {
        return release_refuse("building a kernel", "Python, make and clang",
                              error);
    }
    return true;
}

bool release_provide(Parts *parts, const VmConfig *config, GError **error)
{
    const Arch *arch = config->arch;

    if (!check_guest(arch, error) || !check_options(config, error)) {
        return false;
    }
    parts->qemu = parts->qemu ?: part_of(arch, "qemu");
    parts->firmware = part_of(arch, "firmware");
    parts->kernel = g_strdup(config->kernel) ?: part_of(arch, "kernel");
    parts->initramfs = part_of(arch, "initramfs");
    parts->root = part_of(arch, "root.img");
    parts->snapshots = cache_path("snapshots");
    parts->translations = cache_path("translations");
    parts->build = read_taking_path(part_of(arch, "build"));
    parts->unlocked = read_taking_path(part_of(arch, "unlocked"));
    return true;
}
