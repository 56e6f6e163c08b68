/*
 * The table of architectures, faults, QEMU's command line and its monitor
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <sys/socket.h>
#include <unistd.h>

#include "vm/cmdline.h"
#include "vm/faults.h"
#include "vm/monitor.h"

static VmConfig config_for(const char *arch)
{
    static char *none[] = { NULL };

    return (VmConfig) {
        .arch = arch_find(arch), .smp = "1", .memory = "64M",
        .faults = g_strdupv(none), .cpu_options = g_strdupv(none),
        .machine_options = none, .append = none, .qemu_arguments = none,
    };
}

static void free_config(VmConfig *config)
{
    g_strfreev(config->faults);
    g_strfreev(config->cpu_options);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VmConfig, free_config)

static const char *value_of(GStrv words, const char *option)
{
    while (*words && !g_str_equal(*words++, option)) {
        continue;
    }
    return *words;
}

static void test_arches(void)
{
    static const Arch *ete;
    const Arch *arch;

    for (int i = 0; (arch = arch_at(i)); i++) {
        g_assert_true(arch->machine && arch->cpu && arch->console);
        g_assert_true(arch_find(arch->name) == arch);
    }
    g_assert_cmpstr(arch_find("ARM64")->name, ==, "aarch64");
    g_assert_null(arch_find("aarch64 ete"));
    ete = arch_variant(arch_find("aarch64"), "ete");
    g_assert_cmpstr(ete->cpu, ==, "max");
    g_assert_cmpstr(ete->console, ==, "ttyAMA0");
}

static void test_refused_faults(void)
{
    static const char *const cases[][2] = {
        { "counters=2", "*needs --arch x86_64, aarch64 or loongarch64" },
        { "width=32", "the fault width needs --arch loongarch64" },
        { "imc-stall=1", "imc-stall takes on or off, not '1'" },
        { "irq-loss=101", "irq-loss takes a number from 0 to 100, not '101'" },
        { "skid", "'skid' is not KEY=VALUE*seed, skid, *, width" },
    };
    g_auto(VmConfig) config = config_for("ppc64le");

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;

        g_assert_false(fault_add(&config, cases[i][0], &error));
        g_assert_true(g_pattern_match_simple(cases[i][1], error->message));
    }
    g_assert_null(*config.faults);
}

static void test_command_line(void)
{
    g_auto(VmConfig) config = config_for("aarch64");
    Parts parts = {
        .qemu = "qemu", .firmware = "f", .kernel = "k", .initramfs = "i",
        .root = "a,read-only=off",
    };
    g_auto(GStrv) words = NULL;

    g_assert_true(fault_add(&config, "counters=3", NULL));
    g_assert_true(fault_add(&config, "skid=1", NULL));
    g_assert_true(fault_add(&config, "skid=4294967295", NULL));
    words = cmdline_build(&config, &parts);
    g_assert_cmpstr(value_of(words, "-cpu"), ==,
                    "neoverse-n1,exact-pmu=on,spe=on,spe-v1p4=on,brbe=on,"
                    "pmu-counters=3");
    g_assert_true(g_str_has_suffix(value_of(words, "-blockdev"),
                                   ",filename=a,,read-only=off"));
    g_assert_cmpstr(words[g_strv_length(words) - 1], ==,
                    "pmu-faults,id=" FAULTS_DEVICE_ID ",skid=4294967295");
}

static void note_event(const char *name, JsonObject *data, void *notes)
{
    g_string_append_printf(notes, "%s;", name);
}

static void note_reply(JsonNode *reply, void *notes)
{
    g_string_append_printf(notes, "%s;", monitor_error(reply) ?: "ok");
}

static void test_monitor(void)
{
    static const char answers[] =
        "{\"QMP\": {}}\r\n{\"return\": {}}\r\n{ \"return\" : {\"error\": 1}}\n"
        "{\"timestamp\": {}, \"event\": \"STOP\"}\n[]\nnonsense\n"
        "{\"error\": {\"class\": \"GenericError\", \"desc\": \"no\"}}\n";
    g_autoptr(GString) notes = g_string_new(NULL);
    char sent[512] = "";
    Monitor monitor;
    int ends[2];

    g_assert_no_errno(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0,
                                 ends));
    monitor_init(&monitor, ends[0], note_event, notes);
    monitor_execute(&monitor, "a", g_variant_new_parsed("{'b': <%s>}", "\"}"),
                    note_reply, notes);
    monitor_execute(&monitor, "c", NULL, note_reply, notes);
    g_assert_no_errno(read(ends[1], sent, sizeof(sent) - 1));
    g_assert_cmpstr(sent, ==,
                    "{\"execute\":\"qmp_capabilities\",\"arguments\":{}}"
                    "{\"execute\":\"a\",\"arguments\":{\"b\":\"\\\"}\"}}"
                    "{\"execute\":\"c\",\"arguments\":{}}");
    for (const char *c = answers; *c; c++) {
        g_assert_no_errno(write(ends[1], c, 1));
        g_main_context_iteration(NULL, true);
    }
    g_assert_cmpstr(notes->str, ==, "ok;STOP;no;");
    close(ends[1]);
    g_main_context_iteration(NULL, true);
    g_assert_false(g_main_context_pending(NULL));
    monitor_free(&monitor);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_assert_true(arch_load(NULL));
    g_test_add_func("/vm/arches", test_arches);
    g_test_add_func("/vm/refused-faults", test_refused_faults);
    g_test_add_func("/vm/command-line", test_command_line);
    g_test_add_func("/vm/monitor", test_monitor);
    return g_test_run();
}
