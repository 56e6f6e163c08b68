/*
 * The files that a virtual machine is made of
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "parts.h"
#include "report.h"

static void end_with_parent(void *unused)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static GKeyFile *run_provisioner(const Options *options, bool with_qemu)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_auto(GStrv) command = NULL;
    g_autoptr(GError) error = NULL;
    g_autofree char *output = NULL;
    GKeyFile *paths = g_key_file_new();
    int status;

    g_strv_builder_add_many(builder, PERFVM_PROVISIONER,
                            "--arch", options->arch->name, NULL);
    for (char **package = options->packages; *package; package++) {
        g_strv_builder_add_many(builder, "--package", *package, NULL);
    }
    /* QEMU is last: a wrong package name shouldn't wait for its build. */
    g_strv_builder_add_many(builder, "kernel", "root", "initramfs", "firmware",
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
static char *get_path(GKeyFile *paths, const char *part)
{
    g_autofree char *value = g_key_file_get_value(paths, "parts", part, NULL);

    if (!value) {
        die("set-up made no %s", part);
    }
    return g_strcompress(value);
}

void parts_provide(Parts *parts, const Options *options)
{
    const char *qemu = g_getenv("PERFVM_QEMU");
    g_autoptr(GKeyFile) paths = NULL;

    parts->share = getcwd(NULL, 0);
    if (!parts->share) {
        die("cannot share the current directory: %s", g_strerror(errno));
    }
    parts->qemu_is_ours = !qemu || !*qemu;
    paths = run_provisioner(options, parts->qemu_is_ours);
    parts->qemu = parts->qemu_is_ours ? get_path(paths, "qemu")
                                      : g_strdup(qemu);
    parts->firmware = get_path(paths, "firmware");
    parts->kernel = g_strdup(options->kernel) ?: get_path(paths, "kernel");
    parts->initramfs = get_path(paths, "initramfs");
    parts->root = get_path(paths, "root");
}
