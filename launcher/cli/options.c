/*
 * The options of the commands that boot a guest
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/options.h"
#include "session/control.h"
#include "util/report.h"
#include "vm/faults.h"
#include "vm/shares.h"

#define DEFAULT_ARCH "x86_64"
#define DEFAULT_SMP "1"
#define DEFAULT_MEMORY "2G"
/* POWER takes up to 20 seconds on a 2 GHz host, and more on a shared core. */
#define DEFAULT_BOOT_LIMIT 90
#define TIMING_SLOWDOWN 4

/* GLib passes file names on as they are, whatever the locale. */
#define TEXT G_OPTION_ARG_FILENAME
#define TEXTS G_OPTION_ARG_FILENAME_ARRAY

bool options_pass_to_qemu(const Options *options, const char *name)
{
    for (char **word = options->qemu_arguments; *word; word++) {
        size_t dashes = strspn(*word, "-");

        if (dashes && g_str_equal(*word + dashes, name)) {
            return true;
        }
    }
    return false;
}

static void require_form(const char *option, const char *value,
                         const char *pattern, const char *expected)
{
    if (!g_regex_match_simple(pattern, value,
                              G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0)) {
        die("%s takes %s, not '%s'", option, expected, value);
    }
}

static void require_forms(const char *option, char **values,
                          const char *pattern, const char *expected)
{
    for (; *values; values++) {
        require_form(option, *values, pattern, expected);
    }
}

static double parse_seconds(const char *option, const char *text)
{
    require_form(option, text, "^[0-9]{1,9}(\\.[0-9]+)?$",
                 "a number of seconds");
    return g_ascii_strtod(text, NULL);
}

/* In MiB, which is the unit of a bare number too. GB means GiB. */
static char *parse_memory(const char *text)
{
    static const char units[] = "kmgt";
    static const char expected[] = "a size such as 512M or 4G";
    double size;
    char *unit;

    require_form("--memory", text,
                 "(?i)^(?=[0.]*[1-9])([0-9]{1,12}(\\.[0-9]+)?|\\.[0-9]+)"
                 "( ?[kmgt](i?b)?)?$", expected);
    size = g_ascii_strtod(text, &unit);
    unit += *unit == ' ';
    size *= 1 << 10 * (strchr(units, g_ascii_tolower(*unit ?: 'm')) - units);
    size /= 1024;
    if (size < 1) {
        die("--memory takes %s, not '%s'", expected, text);
    }
    return g_strdup_printf("%.0fM", size);
}

/* With these, QEMU may rightly be idle or slow for any length of time. */
static bool boot_may_stall(const Options *options)
{
    static const char *const names[] = {
        "S", "s", "gdb", "incoming", "loadvm", "preconfig", "icount",
        "plugin", "d",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (options_pass_to_qemu(options, names[i])) {
            return true;
        }
    }
    return options->gdb;
}

static void require_readable(const char *what, const char *path)
{
    if (access(path, R_OK)) {
        die("cannot read %s %s: %s", what, path, g_strerror(errno));
    }
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR)) {
        die("%s %s is not a file", what, path);
    }
}

/* QEMU removes whatever has the name. */
static void require_free_for_socket(const char *path)
{
    struct stat status;

    require_form("--qmp", path, "(?s)^.{1,107}$", "a path of up to 107 bytes");
    if (!lstat(path, &status) && !S_ISSOCK(status.st_mode)) {
        die("--qmp: %s exists, and is not a socket", path);
    }
}

static void check(const Options *options)
{
    static const char *const bundled[] = { "bundled", "bundled-lockdep", NULL };

    require_form("--smp", options->smp,
                 "^([a-z]+=)?[1-9][0-9]*(,[a-z]+=[0-9]+)*$",
                 "a number of CPUs, such as 4 or 4,sockets=2");
    require_forms("--env", options->variables, "^[^=]", "NAME=VALUE or NAME");
    require_forms("--cpu-option", options->cpu_options, "^[^=,]+=",
                  "KEY=VALUE");
    require_forms("--machine-option", options->machine_options, "^[^=,]+=",
                  "KEY=VALUE");
    require_forms("--package", options->packages, "^[a-z0-9][a-z0-9+.-]+$",
                  "the name of a Debian package");
    require_forms("--model-option", options->model_options, "^[^=,]+=",
                  "KEY=VALUE");
    if (options->name) {
        require_form("--name", options->name,
                     "^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$",
                     "up to 64 letters, digits, dots, dashes and underscores");
    }
    if (options->qmp) {
        require_free_for_socket(options->qmp);
    }
    if (options->model == MODEL_OFF && *options->model_options) {
        die("--model-option has no effect with --model off");
    }
    if (options->kernel && !g_strv_contains(bundled, options->kernel)) {
        require_readable("the kernel", options->kernel);
    }
    if (options->perf) {
        require_readable("--perf's program", options->perf);
    }
}

static void set_command(Options *options, char **words)
{
    bool is_shell = options->is_shell;
    char *shell[] = { "bash", NULL };

    if (*words && g_str_equal(*words, "--")) {
        words++;
    }
    if (is_shell && *words) {
        die("'perfvm shell' takes no command; use 'perfvm run'");
    }
    if (!is_shell && !*words) {
        die("no command given; try 'perfvm %s ls'",
            options->is_stat ? "stat --" : "run -- perf stat");
    }
    options->command = g_strdupv(is_shell ? shell : words);
}

static void set_arch(Options *options, const char *name)
{
    options->arch = arch_find(name);
    if (!options->arch) {
        die("unknown architecture '%s'; choose from %s", name, arch_list());
    }
}

static void complete_pair(Options *options)
{
    const Arch *arch = options->arch;

    for (int i = 0; arch->pairs[i].machine; i++) {
        if (!options->cpu &&
            !g_strcmp0(options->machine, arch->pairs[i].machine)) {
            options->cpu = g_strdup(arch->pairs[i].cpu);
        } else if (!options->machine &&
                   !g_strcmp0(options->cpu, arch->pairs[i].cpu)) {
            options->machine = g_strdup(arch->pairs[i].machine);
        }
    }
}

static void set_coresight(Options *options, const char *kind)
{
    if (!options->arch->coresight) {
        die("--coresight needs --arch aarch64");
    }
    require_form("--coresight", kind, "^(etm|ete|off)$", "etm, ete or off");
    options->arch = arch_with_coresight(options->arch, kind);
}

static void set_model(Options *options, const char *mode)
{
    require_form("--model", mode, "^(on|timing|off)$", "on, timing or off");
    options->model = g_str_equal(mode, "timing") ? MODEL_TIMING :
                     g_str_equal(mode, "off") ? MODEL_OFF : MODEL_ON;
}

static void set_files(Options *options, const char *root, char **shares,
                      const char *user)
{
    if (root) {
        shares_set_root(options, root);
    }
    if (user) {
        shares_set_user(options, user);
    }
    shares_add_current_directory(options);
    for (; *shares; shares++) {
        shares_add_specified(options, *shares);
    }
}

static void fill_absent_lists(const GOptionEntry *entry)
{
    for (; entry->long_name; entry++) {
        GStrv *list = entry->arg_data;

        if (entry->arg == TEXTS && !*list) {
            *list = g_new0(char *, 1);
        }
    }
}

void options_parse(Options *options, char **arguments)
{
    bool is_shell = g_str_equal(arguments[0], "shell");
    g_autofree char *program = g_strconcat("perfvm ", arguments[0], NULL);
    g_autofree char *arches = arch_list();
    g_autofree char *arch_help =
        g_strdup_printf("%s (default: " DEFAULT_ARCH ")", arches);
    g_autofree char *arch = NULL, *timeout = NULL, *boot_limit = NULL;
    g_autofree char *coresight = NULL, *model = NULL, *control = NULL;
    g_autofree char *root = NULL, *user = NULL, *memory = NULL;
    g_auto(GStrv) shares = NULL, faults = NULL;
    const GOptionEntry stat_entries[] = {
        { "output", 'o', 0, TEXT, &options->output,
          "Write the counts as JSON too; - is standard output", "FILE" },
        { NULL }
    };
    const GOptionEntry entries[] = {
        { "arch", 0, 0, TEXT, &arch, arch_help, "ARCH" },
        { "smp", 0, 0, TEXT, &options->smp,
          "Number of CPUs (default: " DEFAULT_SMP ")", "N" },
        { "memory", 0, 0, TEXT, &memory,
          "Size of memory (default: " DEFAULT_MEMORY ")", "SIZE" },
        { "kernel", 0, 0, TEXT, &options->kernel,
          "stock (default), bundled, bundled-lockdep, a tree or an image",
          "KERNEL" },
        { "perf", 0, 0, TEXT, &options->perf,
          "Run this perf instead of Debian's", "FILE" },
        { "append", 0, 0, TEXTS, &options->append,
          "Add to the kernel's command line", "TEXT" },
        { "env", 0, 0, TEXTS, &options->variables,
          "Set a variable, or pass on the host's", "NAME[=VALUE]" },
        { "package", 0, 0, TEXTS, &options->packages,
          "Add a Debian package to the root", "NAME" },
        { "root", 0, 0, TEXT, &root,
          "Run in another root: host, a directory or an image", "ROOT" },
        { "share", 0, 0, TEXTS, &shares,
          "Share another directory", "HOST[:GUEST][:ro]" },
        { "user", 0, 0, TEXT, &user,
          "Run the command as this user, not as root", "NAME|UID[:GID]" },
        { "net", 0, 0, G_OPTION_ARG_NONE, &options->net,
          "Give the guest a network" },
        { "control", 0, 0, TEXT, &control,
          "Connect these to perf's --control", "fd:CTL[,ACK]|fifo:CTL[,ACK]" },
        { "name", 0, 0, TEXT, &options->name,
          "Let 'perfvm ctl NAME' reach this run", "NAME" },
        { "qmp", 0, 0, TEXT, &options->qmp,
          "Have QEMU listen for QMP at this Unix socket", "PATH" },
        { "fault", 0, 0, TEXTS, &faults,
          "Make the hardware misbehave, such as skid=20", "KEY=VALUE" },
        { "module", 0, 0, TEXTS, &options->modules,
          "Load a kernel module first", "NAME" },
        { "timeout", 0, 0, TEXT, &timeout,
          "End the run this long after QEMU starts", "SECONDS" },
        { "boot-limit", 0, 0, TEXT, &boot_limit,
          "CPU time that booting may take (default: "
          G_STRINGIFY(DEFAULT_BOOT_LIMIT) "; 0: any)", "SECONDS" },
        { "coresight", 0, 0, TEXT, &coresight,
          "Trace hardware of aarch64: etm (default), ete or off", "KIND" },
        { "model", 0, 0, TEXT, &model,
          "Cache and branch model: on (default), timing or off", "MODE" },
        { "model-option", 0, 0, TEXTS, &options->model_options,
          "Set an option of the model, such as l1d=48K/12", "KEY=VALUE" },
        { "cpu", 0, 0, TEXT, &options->cpu, "Use another CPU model", "MODEL" },
        { "cpu-option", 0, 0, TEXTS, &options->cpu_options,
          "Set a property of the CPU", "KEY=VALUE" },
        { "machine", 0, 0, TEXT, &options->machine,
          "Use another machine type", "TYPE" },
        { "machine-option", 0, 0, TEXTS, &options->machine_options,
          "Set a property of the machine", "KEY=VALUE" },
        { "qemu-arg", 0, 0, TEXTS, &options->qemu_arguments,
          "Add one word to QEMU's command line", "WORD" },
        { "fail-on-warning", 0, 0, G_OPTION_ARG_NONE, &options->fail_on_warning,
          "Fail the run if the kernel logs a warning or an oops" },
        { "gdb", 0, 0, G_OPTION_ARG_NONE, &options->gdb,
          "Wait for a debugger, and print the line that attaches one" },
        { "no-snapshot", 0, 0, G_OPTION_ARG_NONE, &options->no_snapshot,
          "Boot, even if there is a snapshot to resume from" },
        { "verbose", 0, 0, G_OPTION_ARG_NONE, &options->verbose,
          "Show the kernel's console on standard error" },
        { "dry-run", 0, 0, G_OPTION_ARG_NONE, &options->dry_run,
          "Print QEMU's command line instead of running it" },
        { NULL }
    };
    g_autoptr(GOptionContext) context =
        g_option_context_new(is_shell ? NULL : "-- COMMAND [ARGUMENT...]");
    g_auto(GStrv) words = g_strdupv(arguments);
    g_autoptr(GError) error = NULL;

    *options = (Options) {
        .control_fd = -1,
        .ack_fd = -1,
        .findings_fd = -1,
        .is_shell = is_shell,
        .is_stat = g_str_equal(arguments[0], "stat"),
        .faults = g_new0(char *, 1),
    };
    g_set_prgname(program);
    if (options->is_stat) {
        g_option_context_add_main_entries(context, stat_entries, NULL);
    }
    g_option_context_add_main_entries(context, entries, NULL);
    g_option_context_set_strict_posix(context, true);
    if (!g_option_context_parse_strv(context, &words, &error)) {
        die("%s; see '%s --help'", error->message, program);
    }
    fill_absent_lists(entries);
    if (control) {
        control_open(options, control);
    }
    set_arch(options, arch ?: DEFAULT_ARCH);
    complete_pair(options);
    if (coresight) {
        set_coresight(options, coresight);
    }
    set_model(options, model ?: "on");
    if (!g_strcmp0(options->kernel, "stock")) {
        g_clear_pointer(&options->kernel, g_free);
    }
    set_command(options, words + 1);
    options->smp = options->smp ?: g_strdup(DEFAULT_SMP);
    options->memory = parse_memory(memory ?: DEFAULT_MEMORY);
    if (timeout) {
        options->timeout = parse_seconds("--timeout", timeout);
    }
    if (boot_limit) {
        options->boot_limit = parse_seconds("--boot-limit", boot_limit);
    } else if (!boot_may_stall(options)) {
        options->boot_limit = DEFAULT_BOOT_LIMIT *
            (options->model == MODEL_TIMING ? TIMING_SLOWDOWN : 1);
    }
    check(options);
    set_files(options, root, shares, user);
    for (char **fault = faults; *fault; fault++) {
        fault_add(options, *fault);
    }
}
