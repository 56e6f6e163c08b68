/*
 * Build the command that reads a perf.data in a guest like the one that made it
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>

#include "cli/die.h"
#include "cli/reader.h"
#include "protocol/frame.h"
#include "results/text.h"
#include "util/paths.h"
#include "vm/arch.h"

#define BUNDLED_SUFFIX "-perfvm"
#define GUEST_DIRECTORY "/mnt/recording"
/*
 * perf cuts stacks at 127 frames. This is as many as the largest sample holds.
 */
#define MAX_STACK "--max-stack=8192"

/*
 * The guest runs this with the recording's kernel release, its path, whether it
 * has stacks, and then perf's arguments. Addresses are not randomized, so the
 * same kernel has the same symbols as when it made the recording.
 */
static const char script[] =
    "\n[ -z \"$1\" ] || [ \"$1\" = \"$(uname -r)\" ] ||\n"
    "    echo \"perfvm: this was recorded on Linux $1; "
    "--kernel names that one\" >&2\n"
    "{ [ -z \"$3\" ] || perf script --force --input \"$2\" --no-itrace "
    "--show-mmap-events --fields comm; } 2>/dev/null </dev/null |\n"
    "    /proc/1/exe " PREPARE_READER_OPTION " \"$2\" || exit\n"
    "shift 3\n"
    "exec perf \"$@\"";

/* A recording that names no machine gets the default architecture. */
static const char *arch_of(const char *input, const char *machine)
{
    const Arch *arch = machine ? arch_find(machine) : arch_at(0);

    if (!arch || (machine && !g_str_equal(machine, arch->name))) {
        die("%s is from %s, which is not a guest", input, text_quoted(machine));
    }
    return arch->name;
}

Recording *reader_open(const char *input)
{
    GError *error = NULL;
    Recording *recording = recording_read(input, &error);

    die_unless(recording, &error);
    return recording;
}

GStrv reader_command(const Recording *recording, char **run_options,
                     const char *tool, const char **tool_options)
{
    const char *input = recording->path;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autofree char *program = own_path();
    g_autofree char *path = realpath(input, NULL);
    g_autofree char *directory = NULL, *share = NULL, *guest_path = NULL;
    g_autofree char *release = NULL;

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
    /* Override any --user, since only root can prepare the guest for perf. */
    g_strv_builder_add_many(words, "--user=0:0", "--", "sh", "-c", script, "sh",
                            release, guest_path,
                            recording->has_stacks ? "stacks" : "", tool,
                            "--force", "--input", guest_path, MAX_STACK, NULL);
    g_strv_builder_addv(words, tool_options);
    return g_strv_builder_end(words);
}
