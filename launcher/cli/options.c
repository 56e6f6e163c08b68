/*
 * The options of the commands that boot a guest
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/control-option.h"
#include "cli/die.h"
#include "cli/options.h"
#include "cli/region-options.h"
#include "cli/repeatable.h"
#include "cli/shares.h"
#include "util/place.h"
#include "vm/faults.h"

#define DEFAULT_SMP "1"
#define DEFAULT_MEMORY "2G"
/*
 * The slowest boot, POWER's, takes up to 20 seconds of CPU time on a 2 GHz
 * host, and more on a shared core.
 */
#define DEFAULT_BOOT_LIMIT 90
#define TIMING_SLOWDOWN 4

/*
 * Strings are parsed as file names, which GLib doesn't convert by the locale.
 */
#define TEXT G_OPTION_ARG_FILENAME
#define TEXTS G_OPTION_ARG_FILENAME_ARRAY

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

/*
 * Returns the size in MiB, for QEMU's -m. A bare number is in MiB, and GB means
 * GiB.
 */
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

/*
 * With these options, a healthy QEMU may be idle or slow for any length of
 * time.
 */
static bool boot_may_stall(const VmConfig *vm)
{
    static const char *const names[] = {
        "S", "s", "gdb", "incoming", "loadvm", "preconfig", "icount",
        "plugin", "d",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (vm_has_qemu_option(vm, names[i])) {
            return true;
        }
    }
    return vm->gdb;
}

static void require_readable(const char *what, const char *path)
{
    GError *error = NULL;

    if (!place_check(path, &error)) {
        die_of(error);
    }
    if (access(path, R_OK)) {
        die("cannot read %s %s: %s", what, path, g_strerror(errno));
    }
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR)) {
        die("%s %s is not a file", what, path);
    }
}

/* QEMU unlinks the socket's path before it binds, so no file may be there. */
static void require_free_for_socket(const char *path)
{
    GError *error = NULL;
    struct stat status;

    require_form("--qmp", path, "(?s)^.{1,107}$", "a path of up to 107 bytes");
    if (!place_check(path, &error)) {
        die_of(error);
    }
    if (!lstat(path, &status) && !S_ISSOCK(status.st_mode)) {
        die("--qmp: %s exists, and is not a socket", path);
    }
}

static void check_config(const SessionConfig *config)
{
    const VmConfig *vm = &config->vm;

    require_form("--smp", vm->smp,
                 "^([a-z]+=)?[1-9][0-9]*(,[a-z]+=[0-9]+)*$",
                 "a number of CPUs, such as 4 or 4,sockets=2");
    require_forms("--env", config->variables, "^[^=]", "NAME=VALUE or NAME");
    require_forms("--cpu-option", vm->cpu_options, "^[^=,]+=",
                  "KEY=VALUE");
    require_forms("--machine-option", vm->machine_options, "^[^=,]+=",
                  "KEY=VALUE");
    require_forms("--package", vm->packages, "^[a-z0-9][a-z0-9+.-]+$",
                  "the name of a Debian package");
    require_forms("--model-option", vm->model_options, "^[^=,]+=",
                  "KEY=VALUE");
    if (config->name) {
        require_form("--name", config->name,
                     "^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$",
                     "up to 64 letters, digits, dots, dashes and underscores");
    }
    if (vm->qmp) {
        require_free_for_socket(vm->qmp);
    }
    if (vm->model == MODEL_OFF && *vm->model_options) {
        die("--model-option has no effect with --model off");
    }
    if (vm->kernel && !vm_has_bundled_kernel(vm)) {
        require_readable("the kernel", vm->kernel);
    }
    if (vm->perf) {
        require_readable("--perf's program", vm->perf);
    }
}

static void set_command(SessionConfig *config, char **words, bool is_suite)
{
    bool is_shell = config->is_shell;
    char *shell[] = { "bash", NULL };

    if (*words && g_str_equal(*words, "--")) {
        words++;
    }
    if (is_shell && *words) {
        die("'perfvm shell' takes no command; use 'perfvm run'");
    }
    if (!is_shell && !is_suite && !*words) {
        die("no command given; try 'perfvm %s ls'",
            config->is_stat ? "stat --" : "run -- perf stat");
    }
    config->command = g_strdupv(is_shell ? shell : words);
}

static void set_arch(VmConfig *vm, const char *name)
{
    vm->arch = arch_find(name);
    if (!vm->arch) {
        die("unknown architecture '%s'; choose from %s", name, arch_list());
    }
}

/* Some machines need a certain CPU. If the user gave one, choose the other. */
static void pair_cpu_with_machine(VmConfig *vm)
{
    for (char **text = vm->arch->pairs; *text; text++) {
        g_auto(GStrv) pair = g_strsplit(*text, ":", 2);

        if (!vm->cpu && !g_strcmp0(vm->machine, pair[0])) {
            vm->cpu = g_strdup(pair[1]);
        } else if (!vm->machine && !g_strcmp0(vm->cpu, pair[1])) {
            vm->machine = g_strdup(pair[0]);
        }
    }
}

/* If @arch lacks the string at offset @field, exits and suggests another. */
static void require_arch_with(const Arch *arch, size_t field,
                              const char *option)
{
    if (G_STRUCT_MEMBER(char *, arch, field)) {
        return;
    }
    for (int i = 0; (arch = arch_at(i)); i++) {
        if (G_STRUCT_MEMBER(char *, arch, field)) {
            die("%s needs --arch %s", option, arch->name);
        }
    }
    die("no architecture supports %s", option);
}

static void set_coresight(VmConfig *vm, const char *kind)
{
    require_arch_with(vm->arch, offsetof(Arch, coresight), "--coresight");
    require_form("--coresight", kind, "^(etm|ete|off)$", "etm, ete or off");
    vm->arch = arch_variant(vm->arch, kind);
}

static void set_model(VmConfig *vm, const char *mode)
{
    require_form("--model", mode, "^(on|timing|off)$", "on, timing or off");
    vm->model = g_str_equal(mode, "timing") ? MODEL_TIMING :
                g_str_equal(mode, "off") ? MODEL_OFF : MODEL_ON;
}

static void set_files(VmConfig *vm, const char *root, char **shares,
                      const char *user)
{
    if (root) {
        shares_set_root(vm, root);
    }
    if (user) {
        shares_set_user(vm, user);
    }
    shares_add_current_directory(vm);
    for (; *shares; shares++) {
        shares_add_specified(vm, *shares);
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
    SessionConfig *config = &options->session;
    VmConfig *vm = &config->vm;
    bool is_shell = g_str_equal(arguments[0], "shell");
    g_autofree char *program = g_strconcat("perfvm ", arguments[0], NULL);
    g_autofree char *arches = arch_list();
    g_autofree char *arch_help =
        g_strdup_printf("%s (default: %s)", arches, arch_at(0)->name);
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
        { "smp", 0, 0, TEXT, &vm->smp,
          "Number of CPUs (default: " DEFAULT_SMP ")", "N" },
        { "memory", 0, 0, TEXT, &memory,
          "Size of memory (default: " DEFAULT_MEMORY ")", "SIZE" },
        { "kernel", 0, 0, TEXT, &vm->kernel,
          "stock (default), bundled, bundled-lockdep, a tree or an image",
          "KERNEL" },
        { "perf", 0, 0, TEXT, &vm->perf,
          "Run this perf instead of Debian's", "FILE" },
        { "append", 0, 0, TEXTS, &vm->append,
          "Add to the kernel's command line", "TEXT" },
        { "env", 0, 0, TEXTS, &config->variables,
          "Set a variable, or pass on the host's", "NAME[=VALUE]" },
        { "package", 0, 0, TEXTS, &vm->packages,
          "Add a Debian package to the root", "NAME" },
        { "root", 0, 0, TEXT, &root,
          "Run in another root: host, a directory or an image", "ROOT" },
        { "share", 0, 0, TEXTS, &shares,
          "Share another directory", "HOST[:GUEST][:ro]" },
        { "user", 0, 0, TEXT, &user,
          "Run the command as this user, not as root", "NAME|UID[:GID]" },
        { "net", 0, 0, G_OPTION_ARG_NONE, &vm->net,
          "Give the guest a network" },
        { "control", 0, 0, TEXT, &control,
          "Connect these to perf's --control", "fd:CTL[,ACK]|fifo:CTL[,ACK]" },
        { "name", 0, 0, TEXT, &config->name,
          "Let 'perfvm ctl NAME' reach this run", "NAME" },
        { "qmp", 0, 0, TEXT, &vm->qmp,
          "Have QEMU listen for QMP at this Unix socket", "PATH" },
        { "fault", 0, 0, TEXTS, &faults,
          "Make the hardware misbehave, such as skid=20", "KEY=VALUE" },
        { "module", 0, 0, TEXTS, &vm->modules,
          "Load a kernel module first", "NAME" },
        { "timeout", 0, 0, TEXT, &timeout,
          "End the run this long after QEMU starts", "SECONDS" },
        { "boot-limit", 0, 0, TEXT, &boot_limit,
          "CPU time that booting may take (default: "
          G_STRINGIFY(DEFAULT_BOOT_LIMIT) "; 0: any)", "SECONDS" },
        { "coresight", 0, 0, TEXT, &coresight,
          "Arm's trace hardware: etm (default), ete or off", "KIND" },
        { "acpi", 0, 0, G_OPTION_ARG_NONE, &vm->acpi,
          "Boot an Arm guest through UEFI, with ACPI and no device tree" },
        { "model", 0, 0, TEXT, &model,
          "Cache and branch model: on (default), timing or off", "MODE" },
        { "model-option", 0, 0, TEXTS, &vm->model_options,
          "Set an option of the model, such as l1d=48K/12", "KEY=VALUE" },
        { "cpu", 0, 0, TEXT, &vm->cpu, "Use another CPU model", "MODEL" },
        { "cpu-option", 0, 0, TEXTS, &vm->cpu_options,
          "Set a property of the CPU", "KEY=VALUE" },
        { "machine", 0, 0, TEXT, &vm->machine,
          "Use another machine type", "TYPE" },
        { "machine-option", 0, 0, TEXTS, &vm->machine_options,
          "Set a property of the machine", "KEY=VALUE" },
        { "qemu-arg", 0, 0, TEXTS, &vm->qemu_arguments,
          "Add one word to QEMU's command line", "WORD" },
        { "fail-on-warning", 0, 0, G_OPTION_ARG_NONE, &config->fail_on_warning,
          "Fail the run if the kernel logs a warning or an oops" },
        { "gdb", 0, 0, G_OPTION_ARG_NONE, &vm->gdb,
          "Wait for a debugger, and print the line that attaches one" },
        { "no-snapshot", 0, 0, G_OPTION_ARG_NONE, &vm->no_snapshot,
          "Boot, even if there is a snapshot to resume from" },
        { "verbose", 0, 0, G_OPTION_ARG_NONE, &vm->verbose,
          "Show the kernel's console on standard error" },
        { "dry-run", 0, 0, G_OPTION_ARG_NONE, &options->dry_run,
          "Print QEMU's command line instead of running it" },
        { NULL }
    };
    g_autoptr(GOptionContext) context =
        g_option_context_new(is_shell ? NULL : "-- COMMAND [ARGUMENT...]");
    g_auto(GStrv) words = g_strdupv(arguments);
    g_autoptr(GError) error = NULL;

    *options = (Options) { .session = {
        .control_fd = -1,
        .ack_fd = -1,
        .is_shell = is_shell,
        .is_stat = g_str_equal(arguments[0], "stat"),
        .vm.faults = g_new0(char *, 1),
    } };
    g_set_prgname(program);
    if (config->is_stat) {
        g_option_context_add_main_entries(context, stat_entries, NULL);
        region_add_options(context);
    }
    g_option_context_add_main_entries(context, entries, NULL);
    repeatable_add_options(context, config->is_stat);
    g_option_context_set_strict_posix(context, true);
    if (!g_option_context_parse_strv(context, &words, &error)) {
        die("%s; see '%s --help'", error->message, program);
    }
    fill_absent_lists(entries);
    if (control) {
        control_open(config, control);
    }
    set_arch(vm, arch ?: arch_at(0)->name);
    pair_cpu_with_machine(vm);
    if (coresight) {
        set_coresight(vm, coresight);
    }
    if (vm->acpi) {
        require_arch_with(vm->arch, offsetof(Arch, acpi_firmware), "--acpi");
    }
    set_model(vm, model ?: "on");
    if (!g_strcmp0(vm->kernel, "stock")) {
        g_clear_pointer(&vm->kernel, g_free);
    }
    repeatable_apply_options(options);
    region_apply_options(options);
    set_command(config, words + 1, options->suite);
    vm->smp = vm->smp ?: g_strdup(DEFAULT_SMP);
    vm->memory = parse_memory(memory ?: DEFAULT_MEMORY);
    if (timeout) {
        config->timeout = parse_seconds("--timeout", timeout);
    }
    if (boot_limit) {
        config->boot_limit = parse_seconds("--boot-limit", boot_limit);
    } else if (!boot_may_stall(vm)) {
        config->boot_limit = DEFAULT_BOOT_LIMIT *
            (vm->model == MODEL_TIMING ? TIMING_SLOWDOWN : 1);
    }
    vm->is_steady = config->is_stat;
    vm->is_controlled = config->name;
    check_config(config);
    set_files(vm, root, shares, user);
    for (char **fault = faults; *fault; fault++) {
        if (!fault_add(vm, *fault, &error)) {
            die("--fault: %s", error->message);
        }
    }
}
