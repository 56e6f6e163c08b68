/*
 * The files that a virtual machine is made of
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include "util/error.h"
#include "util/paths.h"
#include "vm/parts.h"
#include "vm/release.h"
#include "vm/setup.h"

#define MODEL_PLUGIN "libperfvm-model.so"

static bool get_path(GKeyFile *paths, const char *part, char **path,
                     GError **error)
{
    *path = setup_find_part(paths, part);
    return *path || error_set(error, "set-up made no %s", part);
}

static bool is_elf(const char *path)
{
    char magic[SELFMAG] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool whole = read(fd, magic, SELFMAG) == SELFMAG;

    close(fd);
    return whole && !memcmp(magic, ELFMAG, SELFMAG);
}

/* The model's plugin is in the directory of the QEMU that it was built with. */
static bool find_model(Parts *parts, const VmConfig *config, GError **error)
{
    g_autofree char *directory = g_path_get_dirname(parts->qemu);
    g_autofree char *path = g_build_filename(directory, MODEL_PLUGIN, NULL);
    bool asked_for = config->model == MODEL_TIMING || *config->model_options;

    if (config->model != MODEL_OFF && !access(path, F_OK)) {
        parts->model = g_steal_pointer(&path);
    } else if (asked_for) {
        return error_set(error, "the model is missing: there is no %s", path);
    }
    return true;
}

static bool ask_set_up(Parts *parts, const VmConfig *config, GError **error)
{
    g_autoptr(GKeyFile) paths = setup_run(config, !parts->qemu, error);

    if (!paths ||
        (!parts->qemu && !get_path(paths, "qemu", &parts->qemu, error)) ||
        !get_path(paths, "firmware", &parts->firmware, error) ||
        !get_path(paths, "kernel", &parts->kernel, error) ||
        !get_path(paths, "initramfs", &parts->initramfs, error) ||
        !get_path(paths, "root", &parts->root, error) ||
        !get_path(paths, "snapshots", &parts->snapshots, error) ||
        !get_path(paths, "translations", &parts->translations, error)) {
        return false;
    }
    parts->symbols = setup_find_part(paths, "symbols");
    parts->modules = setup_find_part(paths, "modules");
    parts->unlocked = setup_find_part(paths, "unlocked");
    return true;
}

bool parts_provide(Parts *parts, const VmConfig *config, GError **error)
{
    const char *qemu = g_getenv("PERFVM_QEMU");
    bool is_ours = !qemu || !*qemu;

    *parts = (Parts) { is_ours ? NULL : g_strdup(qemu), is_ours };
    if (!(release_directory() ? release_provide(parts, config, error)
                              : ask_set_up(parts, config, error))) {
        return false;
    }
    parts->kernel_is_elf = is_elf(parts->kernel);
    if (!parts->symbols && config->kernel && parts->kernel_is_elf) {
        parts->symbols = g_strdup(parts->kernel);
    }
    return find_model(parts, config, error);
}
