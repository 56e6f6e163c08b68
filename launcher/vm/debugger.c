/*
 * The socket at which QEMU waits for a debugger
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "util/error.h"
#include "util/output.h"
#include "util/report.h"
#include "vm/cmdline.h"
#include "vm/debugger.h"

/* Returns an O_PATH descriptor for the socket's file, or -1 with errno set. */
static int bind_and_open(int fd, const struct sockaddr_un *address)
{
    if (bind(fd, (const struct sockaddr *)address, sizeof(*address))) {
        return -1;
    }
    if (listen(fd, 1)) {
        return -1;
    }
    return open(address->sun_path, O_PATH | O_CLOEXEC);
}

/*
 * The socket's file is unlinked at once, and stays reachable only through our
 * descriptor @handle in /proc. So no other user can connect, and no file is
 * left behind.
 */
static int listen_unnamed(int *handle, GError **error)
{
    g_autofree char *directory = g_dir_make_tmp("perfvm-XXXXXX", error);
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int parent, cause;

    if (!directory) {
        return -1;
    }
    /*
     * Go through /proc, as the directory's path may be too long for sun_path.
     */
    parent = open(directory, O_PATH | O_CLOEXEC);
    g_snprintf(address.sun_path, sizeof(address.sun_path),
               "/proc/self/fd/%d/gdb", parent);
    *handle = bind_and_open(fd, &address);
    cause = errno;
    unlink(address.sun_path);
    close(parent);
    rmdir(directory);
    if (*handle < 0) {
        error_set(error, "%s", g_strerror(cause));
        return -1;
    }
    return fd;
}

/* The file has no name either, so no guest can put commands into it. */
static char *store_script(const char *script, GError **error)
{
    int fd = output_open_scratch(error);

    if (fd < 0) {
        return NULL;
    }
    errno = output_write_all(fd, script, strlen(script));
    if (errno) {
        error_set(error, "cannot write to %s: %s", g_get_tmp_dir(),
                  g_strerror(errno));
        return NULL;
    }
    return output_name_of_fd(fd);
}

int debugger_listen(const char *symbols, const char *script, GError **error)
{
    g_autofree char *path = script ? store_script(script, error) : NULL;
    int handle = -1, fd = script && !path ? -1 : listen_unnamed(&handle, error);
    g_autofree char *attach = g_strdup_printf("target remote /proc/%d/fd/%d",
                                              getpid(), handle);
    char *plain[] = { "gdb-multiarch", "-ex", attach, (char *)symbols, NULL };
    char *scripted[] = {
        "gdb-multiarch", "-ex", attach, "-x", path, "-ex", "continue", NULL
    };
    g_autofree char *line = cmdline_quote(script ? scripted : plain);

    if (fd < 0) {
        g_prefix_error(error, "cannot listen for a debugger: ");
    } else {
        report("waiting for a debugger; attach one with:\n  %s", line);
    }
    return fd;
}
