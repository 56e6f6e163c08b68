/*
 * What the guest is asked to run, and where
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <sys/stat.h>
#include <unistd.h>

#include "request.h"
#include "terminal.h"

#define PERF_CONTROL "fifo:" CONTROL_PATH "," ACK_PATH
#define GUEST_PATH \
    "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

int request_perf_subcommand(char **command)
{
    g_autofree char *program = g_path_get_basename(command[0]);
    int i = 1;

    while (command[i] && *command[i] == '-') {
        i++;
    }
    return g_str_equal(program, "perf") && command[i] &&
           (g_str_equal(command[i], "stat") ||
            g_str_equal(command[i], "record")) ? i : 0;
}

static bool is_controlled(const Options *options)
{
    return options->control_fd >= 0 || options->name;
}

static GStrv set_variable(GStrv variables, const char *setting)
{
    g_auto(GStrv) pair = g_strsplit(setting, "=", 2);
    const char *value = pair[1] ?: g_getenv(pair[0]);

    return value ? g_environ_setenv(variables, pair[0], value, true)
                 : g_environ_unsetenv(variables, pair[0]);
}

/* Nothing comes from the host unasked, so that counts don't follow it. */
static GStrv environment(const Options *options)
{
    char *fixed[] = {
        options_have_root(options) ? "PATH=" OWN_BIN_PATH ":" GUEST_PATH
                                   : "PATH=" GUEST_PATH,
        options->uid ? "HOME=/tmp" : "HOME=/root", "LANG=C.UTF-8", NULL
    };
    GStrv variables = g_strdupv(fixed);

    variables = g_environ_setenv(variables, "PWD", options->is_stat ?
                                 FIXED_SHARE_PATH : options->shares[0].guest,
                                 true);
    if (is_controlled(options)) {
        variables = set_variable(variables, "PERFVM_CONTROL=" PERF_CONTROL);
    }
    if (!options->is_stat && (isatty(STDIN_FILENO) || isatty(STDOUT_FILENO))) {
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

/* The kind of a stream decides how a program buffers it. */
static StreamKind steady_stream_kind(int fd)
{
    struct stat stream;

    return fd == STDIN_FILENO && !fstat(fd, &stream) && S_ISREG(stream.st_mode)
           ? STREAM_SPOOLED : STREAM_PIPE;
}

static uint32_t stream_kinds(const Options *options)
{
    uint32_t kinds = 0;

    for (int fd = 0; fd < STANDARD_STREAMS; fd++) {
        kinds |= (options->is_stat ? steady_stream_kind(fd) : stream_kind(fd))
                 << 8 * fd;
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

void request_send_modules(Channel *channel, const Options *options)
{
    send_each(channel, FRAME_MODULE, options->arch->modules);
    send_each(channel, FRAME_MODULE, (const char **)options->modules);
    if (options_have_root(options)) {
        channel_send_text(channel, FRAME_MODULE, "overlay");
    }
    if (options->net) {
        channel_send_text(channel, FRAME_MODULE, "virtio_net");
    }
}

/* Or all runs from one snapshot would draw the same numbers. */
static void send_entropy(Channel *channel)
{
    uint8_t bytes[32];

    if (!getentropy(bytes, sizeof(bytes))) {
        frame_push(&channel->outgoing, FRAME_ENTROPY, 0, bytes, sizeof(bytes));
    }
}

/* Shorter paths first, since one share may lie inside another. */
static void send_shares(Channel *channel, const Options *options)
{
    int left = options->share_count;

    for (size_t length = 0; left; length++) {
        for (int i = 0; i < options->share_count; i++) {
            const Share *share = &options->shares[i];

            if (strlen(share->guest) == length) {
                frame_push(&channel->outgoing, FRAME_SHARE,
                           i | (share->read_only ? SHARE_READ_ONLY : 0),
                           share->guest, length);
                left--;
            }
        }
    }
}

static void send_command(Channel *channel, const Options *options)
{
    int subcommand = request_perf_subcommand(options->command);

    for (int i = 0; options->command[i]; i++) {
        channel_send_text(channel, FRAME_ARGUMENT, options->command[i]);
        if (i && i == subcommand && is_controlled(options)) {
            channel_send_text(channel, FRAME_ARGUMENT,
                              "--control=" PERF_CONTROL);
        }
    }
}

void request_send(Channel *channel, const Options *options, const Parts *parts)
{
    g_auto(GStrv) variables = environment(options);

    channel_send(channel, FRAME_CLOCK, g_get_real_time() / G_USEC_PER_SEC);
    send_entropy(channel);
    if (options_have_root(options)) {
        channel_send_text(channel, FRAME_ROOT, options->root_directory ? "" :
                          parts->modules ? "/dev/vdc" : "/dev/vdb");
    }
    if (options->net) {
        channel_send(channel, FRAME_NETWORK, 0);
    }
    if (is_controlled(options)) {
        channel_send(channel, FRAME_CONTROL, 0);
    }
    send_shares(channel, options);
    channel_send_text(channel, FRAME_DIRECTORY, options->shares[0].guest);
    if (options->is_stat) {
        channel_send(channel, FRAME_MEASURE, 0);
    }
    channel_send(channel, FRAME_GROUP, options->gid);
    channel_send(channel, FRAME_USER, options->uid);
    send_command(channel, options);
    send_each(channel, FRAME_VARIABLE, (const char **)variables);
    channel_send(channel, FRAME_WINDOW_SIZE, terminal_size());
    channel_send(channel, FRAME_START, stream_kinds(options));
}
