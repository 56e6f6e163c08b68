/*
 * Start a program of a release archive with the libraries that come with it
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * QEMU loads its model as a plugin, so it can't be linked statically, and a
 * dynamic program names its loader by an absolute path. This small program is
 * static. Installed as DIR/NAME, it has the archive's own loader, DIR/lib/NAME,
 * run DIR/lib/NAME.bin with the libraries in DIR/lib.
 */

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define STATUS_USAGE 125

int main(int argc, char **argv)
{
    char *directory = realpath("/proc/self/exe", NULL);
    char *name, *libraries, *loader, *program, **words;
    size_t count = 0;

    if (!directory) {
        err(STATUS_USAGE, "/proc must be mounted");
    }
    name = strrchr(directory, '/');
    *name++ = '\0';
    words = calloc(argc + 8, sizeof(*words));
    if (!words || asprintf(&libraries, "%s/lib", directory) < 0 ||
        asprintf(&loader, "%s/%s", libraries, name) < 0 ||
        asprintf(&program, "%s.bin", loader) < 0) {
        err(STATUS_USAGE, NULL);
    }
    words[count++] = loader;
    words[count++] = "--inhibit-cache";
    /* Use $ORIGIN, since a colon in the real path would split it. */
    words[count++] = "--library-path";
    words[count++] = "$ORIGIN";
    words[count++] = "--argv0";
    words[count++] = name;
    words[count++] = program;
    memcpy(words + count, argv + 1, argc * sizeof(*words));
    /* A preloaded library is built for the host's libc, and not for ours. */
    unsetenv("LD_PRELOAD");
    execv(loader, words);
    err(STATUS_USAGE, "cannot run %s, which belongs with this file", loader);
}
