/*
 * The files that a virtual machine is made of
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <elf.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "cli/tools.h"
#include "util/report.h"
#include "vm/parts.h"

#define MODEL_PLUGIN "libperfvm-model.so"

static void end_with_parent(void *unused)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

/* In one word, since the value may start with a dash. */
static void add_setting(GStrvBuilder *builder, const char *option,
                        const char *value)
{
    g_autofree char *word = g_strconcat(option, value, NULL);

    if (value) {
        g_strv_builder_add(builder, word);
    }
}

static GKeyFile *run_provisioner(const Options *options, bool with_qemu)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_auto(GStrv) command = NULL;
    g_autoptr(GError) error = NULL;
    g_autofree char *output = NULL;
    g_autofree char *provisioner = tools_path("provision");
    GKeyFile *paths = g_key_file_new();
    int status;

    g_strv_builder_add_many(builder, provisioner,
                            "--arch", options->arch->name, NULL);
    for (char **package = options->packages; *package; package++) {
        g_strv_builder_add_many(builder, "--package", *package, NULL);
    }
    add_setting(builder, "--kernel=", options->kernel);
    add_setting(builder, "--perf=", options->perf);
    /* QEMU is last: a wrong package name shouldn't wait for its build. */
    g_strv_builder_add_many(builder, "guest", "firmware",
                            with_qemu ? "qemu" : NULL, NULL);
    command = g_strv_builder_end(builder);
    if (!g_spawn_sync(NULL, command, NULL, G_SPAWN_STDIN_FROM_DEV_NULL,
                      end_with_parent, NULL, &output, NULL, &status, &error)) {
        die("%s", error->message);
    }
    if (status) {
        die("set-up failed");
    }
    if (!g_key_file_load_from_data(paths, output, -1, 0, &error)) {
        die("cannot read the result of set-up: %s", error->message);
    }
    return paths;
}

/* Not g_key_file_get_string(), since a path needn't be UTF-8. */
static char *find_path(GKeyFile *paths, const char *part)
{
    g_autofree char *value = g_key_file_get_value(paths, "parts", part, NULL);

    return value ? g_strcompress(value) : NULL;
}

static char *get_path(GKeyFile *paths, const char *part)
{
    char *path = find_path(paths, part);

    if (!path) {
        die("set-up made no %s", part);
    }
    return path;
}

static bool is_elf(const char *path)
{
    char magic[SELFMAG] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool whole = read(fd, magic, SELFMAG) == SELFMAG;

    close(fd);
    return whole && !memcmp(magic, ELFMAG, SELFMAG);
}

/* It lies beside the QEMU that it was built with. */
static char *find_model(const Parts *parts, const Options *options)
{
    g_autofree char *directory = g_path_get_dirname(parts->qemu);
    g_autofree char *path = g_build_filename(directory, MODEL_PLUGIN, NULL);
    bool asked_for = options->model == MODEL_TIMING || *options->model_options;

    if (options->model == MODEL_OFF) {
        return NULL;
    }
    if (!access(path, F_OK)) {
        return g_steal_pointer(&path);
    }
    if (asked_for) {
        die("the model is missing: there is no %s", path);
    }
    return NULL;
}

void parts_provide(Parts *parts, const Options *options)
{
    const char *qemu = g_getenv("PERFVM_QEMU");
    g_autoptr(GKeyFile) paths = NULL;

    parts->qemu_is_ours = !qemu || !*qemu;
    paths = run_provisioner(options, parts->qemu_is_ours);
    parts->qemu = parts->qemu_is_ours ? get_path(paths, "qemu")
                                      : g_strdup(qemu);
    parts->firmware = get_path(paths, "firmware");
    parts->model = find_model(parts, options);
    parts->kernel = get_path(paths, "kernel");
    parts->kernel_is_elf = is_elf(parts->kernel);
    parts->symbols = find_path(paths, "symbols");
    if (!parts->symbols && options->kernel && parts->kernel_is_elf) {
        parts->symbols = g_strdup(parts->kernel);
    }
    parts->modules = find_path(paths, "modules");
    parts->initramfs = get_path(paths, "initramfs");
    parts->root = get_path(paths, "root");
    parts->snapshots = get_path(paths, "snapshots");
}
