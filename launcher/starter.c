/*
 * What a release archive has in place of each of its programs
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * QEMU loads its model, so it can't be static, and a dynamic program names its
 * loader by an absolute path. This one is static. As DIR/NAME, it has the
 * loader DIR/lib/NAME run DIR/lib/NAME.bin, with the libraries beside that.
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
    /* The path itself could hold a colon. */
    words[count++] = "--library-path";
    words[count++] = "$ORIGIN";
    words[count++] = "--argv0";
    words[count++] = name;
    words[count++] = program;
    memcpy(words + count, argv + 1, argc * sizeof(*words));
    /* That is built for the host's C library, and not for ours. */
    unsetenv("LD_PRELOAD");
    execv(loader, words);
    err(STATUS_USAGE, "cannot run %s, which belongs with this file", loader);
}
