/*
 * What the guest is asked to run, and where
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <sys/stat.h>
#include <unistd.h>

#include "request.h"
#include "terminal.h"

#define FALLBACK_SHARE_PATH "/mnt/share"
#define GUEST_PATH \
    "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

const char *request_share_path(const char *directory)
{
    static const char *const system_directories[] = {
        "", "bin", "dev", "etc", "init", "lib", "lib32", "lib64", "proc",
        "sbin", "sys", "usr", NULL
    };
    g_autofree char *top = g_strndup(directory + 1,
                                     strcspn(directory + 1, "/"));

    return g_strv_contains(system_directories, top) ? FALLBACK_SHARE_PATH
                                                    : directory;
}

static GStrv set_variable(GStrv variables, const char *setting)
{
    g_auto(GStrv) pair = g_strsplit(setting, "=", 2);
    const char *value = pair[1] ?: g_getenv(pair[0]);

    return value ? g_environ_setenv(variables, pair[0], value, true)
                 : g_environ_unsetenv(variables, pair[0]);
}

/* Nothing comes from the host unasked, so that counts don't follow it. */
static GStrv environment(const Options *options, const char *directory)
{
    char *fixed[] = { "PATH=" GUEST_PATH, "HOME=/root", "LANG=C.UTF-8", NULL };
    GStrv variables = g_strdupv(fixed);

    variables = g_environ_setenv(variables, "PWD", directory, true);
    if (isatty(STDIN_FILENO) || isatty(STDOUT_FILENO)) {
        variables = set_variable(variables, "TERM");
    }
    for (char **setting = options->variables; *setting; setting++) {
        variables = set_variable(variables, *setting);
    }
    return variables;
}

/*
 * If its input or output is a pipe, perf takes that for its data file. So
 * they may be pipes only if they are here, and a socket stands in for a file.
 */
static StreamKind stream_kind(int fd)
{
    struct stat stream, null;

    if (isatty(fd)) {
        return STREAM_TERMINAL;
    }
    if (fstat(fd, &stream) || S_ISFIFO(stream.st_mode)) {
        return STREAM_PIPE;
    }
    if (S_ISCHR(stream.st_mode) && !stat("/dev/null", &null) &&
        stream.st_rdev == null.st_rdev) {
        return STREAM_NULL;
    }
    /* Unlike a socket, a pipe can be opened by the name /dev/stderr. */
    return fd == STDERR_FILENO ? STREAM_PIPE : STREAM_SOCKET;
}

static uint32_t stream_kinds(void)
{
    uint32_t kinds = 0;

    for (int fd = 0; fd < STREAM_COUNT; fd++) {
        kinds |= stream_kind(fd) << 8 * fd;
    }
    return kinds;
}

static void send_each(Channel *channel, FrameType type,
                      const char *const *texts)
{
    for (; *texts; texts++) {
        channel_send_text(channel, type, *texts);
    }
}

void request_send(Channel *channel, const Options *options,
                  const char *directory)
{
    const char *path = request_share_path(directory);
    g_auto(GStrv) variables = environment(options, path);

    channel_send(channel, FRAME_CLOCK, g_get_real_time() / G_USEC_PER_SEC);
    send_each(channel, FRAME_MODULE, options->arch->modules);
    send_each(channel, FRAME_MODULE, (const char **)options->modules);
    channel_send_text(channel, FRAME_DIRECTORY, path);
    send_each(channel, FRAME_ARGUMENT, (const char **)options->command);
    send_each(channel, FRAME_VARIABLE, (const char **)variables);
    channel_send(channel, FRAME_WINDOW_SIZE, terminal_size());
    channel_send(channel, FRAME_START, stream_kinds());
}
