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

#define MODEL_PLUGIN "libperfvm-model.so"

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

bool parts_provide(Parts *parts, const VmConfig *config, GError **error)
{
    const char *qemu = g_getenv("PERFVM_QEMU");
    bool is_ours = !qemu || !*qemu;

    *parts = (Parts) { is_ours ? NULL : g_strdup(qemu), is_ours };
    if (!(release_directory() ? release_provide(parts, config, error)
                              : setup_provide(parts, config, error))) {
        return false;
    }
    parts->kernel_is_elf = is_elf(parts->kernel);
    if (!parts->symbols && config->kernel && parts->kernel_is_elf) {
        parts->symbols = g_strdup(parts->kernel);
    }
    return find_model(parts, config, error);
}
