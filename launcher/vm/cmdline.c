/*
 * QEMU's command line
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <unistd.h>

#include "protocol/frame.h"
#include "vm/cmdline.h"
#include "vm/faults.h"
#include "vm/guard.h"

/*
 * A panic reboots at once, which ends QEMU. The guest has a single user, so
 * hardening would only add noise to the counts. The crypto self-tests take a
 * fifth of a boot. DAMON's work depends on the pages' accessed bits, and
 * through them on the size of QEMU's TLB, which would then affect counts.
 */
#define KERNEL_OPTIONS \
    "panic=-1 mitigations=off nokaslr init_on_alloc=0 cryptomgr.notests " \
    "damon_stat.enabled=0"

/* Print only warnings and worse, since serial output is slow to emulate. */
#define QUIET_KERNEL_OPTIONS "loglevel=5"

/*
 * For stat, init decides when the kernel has enough entropy. Each new slab
 * draws from the same random generator as programs do, so large slabs make it
 * rare for an allocation to change the numbers that a program gets.
 */
#define STEADY_KERNEL_OPTIONS \
    "random.trust_cpu=off random.trust_bootloader=off " \
    "slab_min_objects=256 slab_max_order=5"

/* Deny system calls that QEMU doesn't need, but an escaping guest would. */
#define SANDBOX \
    "on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny"

/* This is later than any file of the host's, and fits a 32-bit time_t. */
#define REPEATABLE_DATE "2037-01-01"

static G_GNUC_PRINTF(3, 4)
void add(GStrvBuilder *words, const char *option, const char *format, ...)
{
    g_autofree char *value = NULL;
    va_list list;

    va_start(list, format);
    value = g_strdup_vprintf(format, list);
    va_end(list);
    g_strv_builder_add_many(words, option, value, NULL);
}

/* In QEMU's option strings, a doubled comma stands for itself. */
static char *escape_commas(const char *text)
{
    GString *escaped = g_string_new(text);

    g_string_replace(escaped, ",", ",,", 0);
    return g_string_free(escaped, false);
}

static bool sets_key(char **settings, const char *setting)
{
    size_t length = strcspn(setting, "=") + 1;

    for (; *settings; settings++) {
        if (!strncmp(*settings, setting, length)) {
            return true;
        }
    }
    return false;
}

/*
 * Adds "@option @name,KEY=VALUE,...". The user's @settings replace those of our
 * @defaults that have the same key.
 */
static void add_settings(GStrvBuilder *words, const char *option,
                         const char *name, const char *defaults,
                         char **settings)
{
    g_autoptr(GString) value = g_string_new(name);
    g_auto(GStrv) ours = g_strsplit(defaults ?: "", ",", 0);

    for (char **setting = ours; *setting; setting++) {
        if (!sets_key(settings, *setting)) {
            g_string_append_printf(value, ",%s", *setting);
        }
    }
    for (char **setting = settings; *setting; setting++) {
        g_autofree char *escaped = escape_commas(*setting);

        g_string_append_printf(value, ",%s", escaped);
    }
    add(words, option, "%s", value->str);
}

static void add_machine(GStrvBuilder *words, const VmConfig *config,
                        const Parts *parts)
{
    const Arch *arch = config->arch;
    g_autofree char *cpu_options = g_strjoin(
        ",", arch->cpu_options,
        config->is_steady ? arch->steady_cpu_options : NULL, NULL);

    g_strv_builder_add_many(words, "-no-user-config", "-no-reboot",
                            "-display", "none", "-nic", "none", NULL);
    if (!arch->needs_default_devices) {
        g_strv_builder_add(words, "-nodefaults");
    }
    add_settings(words, "-machine", config->machine ?: arch->machine,
                 arch->machine_options, config->machine_options);
    add_settings(words, "-cpu", config->cpu ?: arch->cpu,
                 cpu_options, config->cpu_options);
    add(words, "-smp", "%s", config->smp);
    add(words, "-m", "%s", config->memory);
    add(words, "-L", "%s", parts->firmware);
    if (config->is_repeatable) {
        add(words, "-rtc", "base=" REPEATABLE_DATE ",clock=vm");
    }
    if (config->acpi) {
        add(words, "-bios", "%s", arch->acpi_firmware);
    } else if (arch->firmware && !parts->kernel_is_elf) {
        add(words, "-bios", "%s", arch->firmware);
    }
}

static void add_kernel(GStrvBuilder *words, const VmConfig *config,
                       const Parts *parts)
{
    g_autoptr(GString) line = g_string_new(NULL);

    g_string_printf(line, "console=%s " KERNEL_OPTIONS, config->arch->console);
    if (!config->verbose) {
        g_string_append(line, " " QUIET_KERNEL_OPTIONS);
    }
    if (config->is_steady && config->is_repeatable) {
        g_string_append(line, " " STEADY_KERNEL_OPTIONS);
    }
    if (config->arch->kernel_options) {
        g_string_append_printf(line, " %s", config->arch->kernel_options);
    }
    for (char **text = config->append; *text; text++) {
        g_string_append_printf(line, " %s", *text);
    }
    add(words, "-kernel", "%s", parts->kernel);
    add(words, "-initrd", "%s", parts->initramfs);
    add(words, "-append", "%s", line->str);
}

static void add_socket(GStrvBuilder *words, const char *id, Socket socket)
{
    add(words, "-chardev", "socket,id=%s,fd=%d", id, FIRST_SOCKET_FD + socket);
}

typedef struct Devices {
    GStrvBuilder *words;
    const VmConfig *config;
    const Parts *parts;
    int others;     /* the number of PCI_OTHERS devices so far */
} Devices;

typedef struct Export {
    const char *tag;
    const char *directory;
    enum { EXPORT_WRITABLE, EXPORT_READ_ONLY, EXPORT_IMMUTABLE } access;
} Export;

static void add_pci(Devices *devices, PciDevice kind, const char *device)
{
    GStrv buses = devices->config->arch->buses;
    const char *bus = kind < g_strv_length(buses) ? buses[kind] : NULL;

    if (!bus) {
        add(devices->words, "-device", "%s", device);
    } else if (kind == PCI_OTHERS) {
        add(devices->words, "-device", "%s,bus=%s,addr=0.%d,multifunction=on",
            device, bus, devices->others++);
    } else {
        add(devices->words, "-device", "%s,bus=%s", device, bus);
    }
}

static void add_disk(Devices *devices, PciDevice kind, const char *name,
                     const char *image)
{
    g_autofree char *path = escape_commas(image);
    g_autofree char *device =
        g_strdup_printf("virtio-blk-pci,drive=%s,num-queues=1", name);

    add(devices->words, "-blockdev",
        "file,node-name=%s,read-only=on,locking=off,filename=%s", name, path);
    add_pci(devices, kind, device);
}

/* A QEMU named by PERFVM_QEMU lacks our virtio-fs server, so it uses 9p. */
static void add_9p_export(Devices *devices, PciDevice kind,
                          const Export *export)
{
    g_autofree char *path = escape_commas(export->directory);
    g_autofree char *device = g_strdup_printf(
        "virtio-9p-pci,fsdev=perfvm-%s-export,mount_tag=%s", export->tag,
        export->tag);

    add(devices->words, "-fsdev",
        "local,id=perfvm-%s-export,security_model=none,multidevs=remap%s,"
        "path=%s", export->tag,
        export->access == EXPORT_WRITABLE ? "" : ",readonly=on", path);
    add_pci(devices, kind, device);
}

static void add_property(GString *device, const char *name, const char *value)
{
    g_autofree char *escaped = escape_commas(value ?: "");

    if (*escaped) {
        g_string_append_printf(device, ",%s=%s", name, escaped);
    }
}

/*
 * cache-keys.c leaves "path" and all later properties out of a snapshot's key,
 * so any property that affects the saved state must come before it.
 */
static void add_export(Devices *devices, PciDevice kind, const Export *export)
{
    const VmConfig *config = devices->config;
    g_autoptr(GString) device = NULL;

    if (!devices->parts->qemu_is_ours) {
        add_9p_export(devices, kind, export);
        return;
    }
    device = g_string_new("virtio-fs-pci");
    add_property(device, "tag", export->tag);
    add_property(device, "path", export->directory);
    /*
     * Show the files as the guest user's, since perf won't read another user's
     * perf.data. The exception is --root when we run as root: system files must
     * not come to belong to the guest's user.
     */
    if (geteuid() || !g_str_equal(export->tag, ROOT_MOUNT_TAG)) {
        g_string_append_printf(device, ",owner-uid=%u,owner-gid=%u",
                               config->uid, config->gid);
    }
    if (export->access == EXPORT_WRITABLE) {
        g_autofree char *protected = guard_list_protected(config);
        g_autofree char *pinned = guard_list_pinned(config);
        g_autofree char *log = guard_open_link_log();

        add_property(device, "protect", protected);
        add_property(device, "pin", pinned);
        add_property(device, "link-log", log);
    } else {
        add_property(device, export->access == EXPORT_IMMUTABLE ? "immutable"
                                                                : "readonly",
                     "on");
    }
    add_pci(devices, kind, device->str);
}

/*
 * The guest names its disks (vda, vdb...) in this order; request.c relies on
 * it.
 */
static void add_files(Devices *devices)
{
    const VmConfig *config = devices->config;
    const Parts *parts = devices->parts;

    add_disk(devices, PCI_ROOT, "perfvm-root", parts->root);
    if (parts->modules) {
        add_disk(devices, PCI_MODULES, "perfvm-modules", parts->modules);
    }
    for (int i = 0; i < config->share_count; i++) {
        g_autofree char *tag = g_strdup_printf(SHARE_MOUNT_TAG, i);

        add_export(devices, i ? PCI_OTHERS : PCI_SHARE, &(Export) {
            tag, config->shares[i].host,
            config->shares[i].read_only ? EXPORT_READ_ONLY : EXPORT_WRITABLE
        });
    }
    if (config->root_image) {
        add_disk(devices, PCI_OTHERS, "perfvm-image", config->root_image);
    } else if (config->root_directory) {
        add_export(devices, PCI_OTHERS, &(Export) {
            ROOT_MOUNT_TAG, config->root_directory, EXPORT_IMMUTABLE
        });
    }
    if (config->links) {
        add_export(devices, PCI_OTHERS, &(Export) {
            LINKS_MOUNT_TAG, config->links, EXPORT_IMMUTABLE
        });
    }
}

static void add_devices(GStrvBuilder *words, const VmConfig *config,
                        const Parts *parts)
{
    Devices devices = { words, config, parts };

    add_socket(words, "perfvm-console", SOCKET_CONSOLE);
    add(words, "-serial", "chardev:perfvm-console");
    add_socket(words, "perfvm-monitor", SOCKET_MONITOR);
    add(words, "-mon", "chardev=perfvm-monitor,mode=control");

    add_socket(words, "perfvm-channel", SOCKET_CHANNEL);
    add_pci(&devices, PCI_CHANNEL, "virtio-serial-pci,max_ports=2");
    add(words, "-device", "%s,chardev=perfvm-channel,name=" CHANNEL_PORT_NAME,
        config->is_repeatable ? "lockstep-port" : "virtserialport");

    add_files(&devices);
    if (config->net) {
        add(words, "-netdev", "user,id=perfvm-net");
        add_pci(&devices, PCI_OTHERS,
                "virtio-net-pci,netdev=perfvm-net,romfile=");
    }
    if (parts->qemu_is_ours) {
        add_pci(&devices, PCI_EXACT_COUNTERS, "exact-counters");
    }
    if (*config->faults || config->is_controlled) {
        add_settings(words, "-device", "pmu-faults", "id=" FAULTS_DEVICE_ID,
                     config->faults);
    }
}

static void add_accelerator(GStrvBuilder *words, const VmConfig *config,
                            const Translations *translations)
{
    g_autofree char *journal = escape_commas(config->journal ?: "");
    g_autofree char *store = escape_commas(translations->machine ?: "");
    g_autofree char *program = escape_commas(translations->program ?: "");
    g_autofree char *options = g_strconcat(
        config->is_repeatable ? ",repeatable=on" : "",
        config->is_controlled ? ",pmu-totals=on" : "",
        config->journals_calls ? ",x-pmu-journal-calls=on" : "",
        config->journals_kernel ? ",x-pmu-journal-kernel=on" : "",
        *journal ? ",x-pmu-journal=" : "", journal,
        *store ? ",x-tb-store=" : "", store,
        *program ? ",x-tb-store-program=" : "", program, NULL);

    if (*options && !vm_has_qemu_option(config, "accel")) {
        add(words, "-accel", "tcg%s", options);
    }
}

static void add_plugin(GStrvBuilder *words, const VmConfig *config,
                       const Parts *parts)
{
    g_autofree char *path = escape_commas(parts->model);
    g_autofree char *file = g_strconcat("file=", path, NULL);

    add_settings(words, "-plugin", file,
                 config->model == MODEL_TIMING ? "timing=on" : NULL,
                 config->model_options);
}

static void add_debugger(GStrvBuilder *words)
{
    add(words, "-chardev", "socket,id=perfvm-gdb,fd=%d,server=on,wait=off",
        DEBUGGER_FD);
    g_strv_builder_add_many(words, "-gdb", "chardev:perfvm-gdb", "-S", NULL);
}

GStrv cmdline_describe_machine(const VmConfig *config, const Parts *parts)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    g_strv_builder_add(words, parts->qemu);
    add_machine(words, config, parts);
    add_kernel(words, config, parts);
    add_devices(words, config, parts);
    if (parts->qemu_is_ours && !vm_has_qemu_option(config, "sandbox")) {
        add(words, "-sandbox", SANDBOX);
    }
    if (parts->model) {
        add_plugin(words, config, parts);
    }
    return g_strv_builder_end(words);
}

GStrv cmdline_complete(char **machine, const VmConfig *config,
                       const Translations *translations, bool resumes)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    g_strv_builder_addv(words, (const char **)machine);
    add_accelerator(words, config, translations);
    if (resumes) {
        add(words, "-incoming", "defer");
        add(words, "-global", "migration.x-map-incoming-ram=on");
    }
    if (config->qmp) {
        g_autofree char *path = escape_commas(config->qmp);

        add(words, "-qmp", "unix:path=%s,server=on,wait=off", path);
    }
    if (config->gdb) {
        add_debugger(words);
    }
    g_strv_builder_addv(words, (const char **)config->qemu_arguments);
    return g_strv_builder_end(words);
}

GStrv cmdline_build(const VmConfig *config, const Parts *parts)
{
    g_auto(GStrv) machine = cmdline_describe_machine(config, parts);

    return cmdline_complete(machine, config, &(Translations) { 0 }, false);
}

char *cmdline_quote(char **words)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS
                                "+,-./:=_";
    GString *line = g_string_new(NULL);

    for (; *words; words++) {
        bool is_plain = **words && !(*words)[strspn(*words, plain)];
        g_autofree char *quoted = is_plain ? NULL : g_shell_quote(*words);

        g_string_append_printf(line, "%s%s", line->len ? " " : "",
                               quoted ?: *words);
    }
    return g_string_free(line, false);
}
