/*
 * The guest that reads a perf.data, with the kernel that recorded it
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>

#include "cli/die.h"
#include "cli/reader.h"
#include "results/recording.h"
#include "results/text.h"
#include "util/paths.h"
#include "vm/arch.h"

#define BUNDLED_SUFFIX "-perfvm"
#define GUEST_DIRECTORY "/mnt/recording"

/* With no address randomization, a kernel has the same symbols at each boot. */
static const char script[] =
    "\n[ -z \"$1\" ] || [ \"$1\" = \"$(uname -r)\" ] ||\n"
    "    echo \"perfvm: this was recorded on Linux $1; "
    "--kernel names that one\" >&2\n"
    "shift\n"
    "exec perf \"$@\"";

/* A file that names no machine gets the default, which is the first. */
static const char *arch_of(const char *input, const char *machine)
{
    const Arch *arch = machine ? arch_find(machine) : arch_at(0);

    if (!arch || (machine && !g_str_equal(machine, arch->name))) {
        die("%s is from %s, which is not a guest", input, text_quoted(machine));
    }
    return arch->name;
}

GStrv reader_command(const char *input, char **run_options, const char *tool,
                     const char **tool_options)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autoptr(GError) error = NULL;
    g_autoptr(Recording) recording = recording_read(input, &error);
    g_autofree char *program = own_path();
    g_autofree char *path = realpath(input, NULL);
    g_autofree char *directory = NULL, *share = NULL, *guest_path = NULL;
    g_autofree char *release = NULL;

    if (!recording) {
        die_of(error);
    }
    if (!path) {
        die("cannot read %s: %s", input, g_strerror(errno));
    }
    release = text_printable(recording->release ?: "");
    directory = g_path_get_dirname(path);
    share = g_strconcat(directory, ":" GUEST_DIRECTORY ":ro", NULL);
    guest_path = g_strconcat(GUEST_DIRECTORY, strrchr(path, '/'), NULL);
    g_strv_builder_add_many(
        words, program, "run", "--arch", arch_of(input, recording->machine),
        "--kernel",
        g_str_has_suffix(release, BUNDLED_SUFFIX) ? "bundled" : "stock",
        "--share", share, NULL);
    g_strv_builder_addv(words, (const char **)run_options);
    g_strv_builder_add_many(words, "--", "sh", "-c", script, "sh", release,
                            tool, "--force", "--input", guest_path, NULL);
    g_strv_builder_addv(words, tool_options);
    return g_strv_builder_end(words);
}
