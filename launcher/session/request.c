/*
 * The frames that tell the guest's init what to mount and run
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <unistd.h>

#include "protocol/perf-command.h"
#include "session/perf-control.h"
#include "session/request.h"
#include "session/streams.h"
#include "session/terminal.h"

#define PERF_CONTROL "fifo:" CONTROL_PATH "," ACK_PATH

static GStrv set_variable(GStrv variables, const char *setting)
{
    g_auto(GStrv) pair = g_strsplit(setting, "=", 2);
    const char *value = pair[1] ?: g_getenv(pair[0]);

    return value ? g_environ_setenv(variables, pair[0], value, true)
                 : g_environ_unsetenv(variables, pair[0]);
}

/*
 * The host's variables are passed on only by request, since they would make the
 * counts depend on the host.
 */
static GStrv build_environment(const SessionConfig *config)
{
    char *fixed[] = {
        vm_has_own_root(&config->vm) ? "PATH=" OWN_BIN_PATH ":" GUEST_PATH
                                     : "PATH=" GUEST_PATH,
        config->vm.uid ? "HOME=/tmp" : "HOME=/root", "LANG=C.UTF-8", NULL
    };
    GStrv variables = g_strdupv(fixed);

    variables = g_environ_setenv(variables, "PWD",
                                 config->is_stat && !config->stays_in_place ?
                                 FIXED_SHARE_PATH : config->vm.shares[0].guest,
                                 true);
    if (control_connection(config) != CONTROL_NONE) {
        variables = set_variable(variables, "PERFVM_CONTROL=" PERF_CONTROL);
    }
    if (!config->is_stat && (isatty(STDIN_FILENO) || isatty(STDOUT_FILENO))) {
        variables = set_variable(variables, "TERM");
    }
    for (char **setting = config->variables; *setting; setting++) {
        variables = set_variable(variables, *setting);
    }
    for (char **added = config->adapted.variables; added && *added; added++) {
        variables = set_variable(variables, *added);
    }
    return variables;
}

static void send_each(Channel *channel, FrameType type,
                      const char *const *texts)
{
    for (; texts && *texts; texts++) {
        channel_send_text(channel, type, *texts);
    }
}

void request_send_modules(Channel *channel, const SessionConfig *config,
                          const Parts *parts)
{
    send_each(channel, FRAME_MODULE, (const char **)config->vm.arch->modules);
    send_each(channel, FRAME_MODULE, (const char **)config->vm.modules);
    if (!parts->qemu_is_ours) {
        channel_send_text(channel, FRAME_MODULE, "9pnet_virtio");
        channel_send_text(channel, FRAME_MODULE, "9p");
    }
    if (vm_has_own_root(&config->vm) || config->vm.is_steady ||
        config->vm.links) {
        channel_send_text(channel, FRAME_MODULE, "overlay");
    }
    if (config->vm.net) {
        channel_send_text(channel, FRAME_MODULE, "virtio_net");
    }
    if (config->vm.is_steady && config->vm.is_repeatable) {
        channel_send(channel, FRAME_CALM_ENTROPY, 0);
    }
}

/*
 * Without fresh entropy, all runs that resume one snapshot would draw the same
 * random numbers. A repeatable run gets its seed instead.
 */
void request_send_entropy(Channel *channel, const SessionConfig *config)
{
    uint32_t words[8] = { GUINT32_TO_LE(config->seed) };

    if (config->vm.is_repeatable || !getentropy(words, sizeof(words))) {
        frame_push(&channel->outgoing, FRAME_ENTROPY, 0, words, sizeof(words));
    }
}

static uint32_t export_flags(const Parts *parts)
{
    return parts->qemu_is_ours ? 0 : EXPORTS_USE_9P;
}

static void send_root(Channel *channel, const VmConfig *vm, const Parts *parts)
{
    uint32_t flags = (vm_has_own_root(vm) ? ROOT_OWN : 0) |
                     (vm->links ? ROOT_LINKS : 0);
    const char *disk = !vm->root_image ? "" :
                       parts->modules ? "/dev/vdc" : "/dev/vdb";

    if (flags) {
        frame_push(&channel->outgoing, FRAME_ROOT, flags | export_flags(parts),
                   disk, strlen(disk));
    }
}

static int by_guest_path(const void *a, const void *b)
{
    return strcmp((*(const Share **)a)->guest, (*(const Share **)b)->guest);
}

static void send_pair(Channel *channel, FrameType type, const char *path,
                      const char *text)
{
    g_autoptr(GString) pair = g_string_new(path);

    g_string_append(g_string_append_c(pair, '\0'), text);
    frame_push(&channel->outgoing, type, 0, pair->str, pair->len);
}

/*
 * Shares are sorted so that an outer one is mounted before those inside it.
 * Links come before any mount, so that init can't create one on the host.
 */
static void send_shares(Channel *channel, const SessionConfig *config,
                        const Parts *parts)
{
    const Share *shares[MAX_SHARES];
    int count = config->vm.share_count;
    bool fixed_path_is_free = !config->is_stat;

    for (int i = 0; i < count; i++) {
        shares[i] = &config->vm.shares[i];
    }
    qsort(shares, count, sizeof(*shares), by_guest_path);
    for (int i = 0; i < count; i++) {
        if (shares[i]->alias) {
            send_pair(channel, FRAME_LINK, shares[i]->alias, shares[i]->guest);
        }
        fixed_path_is_free &= !g_str_has_prefix(shares[i]->guest,
                                                FIXED_SHARE_PATH);
    }
    /* A perf.data from a repeatable run names its programs by this path. */
    if (fixed_path_is_free) {
        send_pair(channel, FRAME_LINK, FIXED_SHARE_PATH,
                  config->vm.shares[0].guest);
    }
    for (int i = 0; i < count; i++) {
        uint32_t flags = (shares[i]->read_only ? SHARE_READ_ONLY : 0) |
                         (config->discards_writes ? SHARE_DISCARDS_WRITES : 0) |
                         export_flags(parts);

        frame_push(&channel->outgoing, FRAME_SHARE,
                   (shares[i] - config->vm.shares) | flags, shares[i]->guest,
                   strlen(shares[i]->guest));
    }
}

static void send_command(Channel *channel, const SessionConfig *config)
{
    int subcommand = perf_subcommand(config->command);

    if (config->adapted.command) {
        send_each(channel, FRAME_ARGUMENT,
                  (const char **)config->adapted.command);
        return;
    }
    for (int i = 0; config->command[i]; i++) {
        channel_send_text(channel, FRAME_ARGUMENT,
                          !i && config->program ? config->program
                                                : config->command[i]);
        if (i == subcommand && control_connection(config) == CONTROL_ADDED) {
            channel_send_text(channel, FRAME_ARGUMENT,
                              "--control=" PERF_CONTROL);
        }
    }
}

void request_send(Channel *channel, const SessionConfig *config,
                  const Parts *parts)
{
    g_auto(GStrv) variables = build_environment(config);

    send_root(channel, &config->vm, parts);
    if (config->vm.net) {
        channel_send(channel, FRAME_NETWORK, 0);
    }
    if (control_connection(config) != CONTROL_NONE) {
        channel_send(channel, FRAME_CONTROL, 0);
    }
    for (char **file = config->adapted.files; file && *file; file += 2) {
        send_pair(channel, FRAME_FILE, file[0], file[1]);
    }
    send_shares(channel, config, parts);
    channel_send_text(channel, FRAME_DIRECTORY, config->vm.shares[0].guest);
    if (config->is_stat) {
        bool is_controlled = control_connection(config) == CONTROL_OFFERED &&
                             !perf_subcommand(config->command);

        channel_send(channel, FRAME_MEASURE,
                     (config->stays_in_place ? MEASURE_IN_PLACE : 0) |
                     (config->needs_names_early ? MEASURE_JIT_NAMES_EARLY : 0) |
                     (config->vm.journals_kernel ? MEASURE_KERNEL_SYMBOLS : 0) |
                     (is_controlled ? MEASURE_CONTROLLED : 0));
    }
    channel_send(channel, FRAME_GROUP, config->vm.gid);
    channel_send(channel, FRAME_USER, config->vm.uid);
    send_each(channel, FRAME_SETUP_ARGUMENT, (const char **)config->setup);
    send_command(channel, config);
    send_each(channel, FRAME_VARIABLE, (const char **)variables);
    if (streams_have_terminal(config)) {
        channel_send(channel, FRAME_WINDOW_SIZE, terminal_size());
    }
    streams_describe_input(channel, config);
    channel_send(channel, FRAME_START, streams_kinds(config));
}
