/*
 * How each architecture is run
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <glib.h>

#include "vm/arch.h"

/*
 * Address randomization would force KPTI on. The TRBE driver refuses that, and
 * kernel trace would lead through a trampoline that no decoder can read.
 * With a chip's six counters, a bare "perf stat" would take turns.
 */
#define AARCH64(kind)                                       \
    .name = "aarch64",                                      \
    .aliases = { "arm64" },                                 \
    .machine = "virt",                                      \
    .machine_options = "gic-version=3,coresight=" kind,     \
    .cpu_options = "exact-pmu=on,pmu-counters=15",          \
    .console = "ttyAMA0",                                   \
    .kernel_options = "earlycon kpti=0",                    \
    .coresight = kind

/* scripts/provisioning/architectures.py says what each is built from. */
static const Arch arches[] = {
    {
        .name = "x86_64",
        .aliases = { "x86-64", "amd64", "x64" },
        .machine = "q35",
        .machine_options = "sata=off,smbus=off,i8042=off,smm=off",
        .cpu = "EPYC-Genoa",
        /* With a chip's six counters, a bare "perf stat" would take turns. */
        .cpu_options = "amd-pmu=v2,pmu-max-counters=on,check=off,la57=off",
        .steady_cpu_options = "rdrand=off,rdseed=off",
        .console = "ttyS0",
        /*
         * The watchdog would take a counter. Each step of a string instruction
         * is a cycle, so a kernel that clears pages with them would spend a
         * quarter of a short command's cycles on that.
         */
        .kernel_options = "earlycon=uart8250,io,0x3f8 nmi_watchdog=0 "
                          "no_timer_check clearcpuid=erms,fsrm,rep_good",
    },
    {
        AARCH64("etm"),
        .cpu = "neoverse-n1",
        .modules = { "coresight-etm4x", "coresight-funnel",
                     "coresight-replicator", "coresight-tmc" },
    },
    {
        .name = "ppc64le",
        .aliases = { "ppc64el", "powerpc64le" },
        .machine = "powernv9",
        .machine_options = "imc=on",
        .cpu = "power9",
        .cpu_options = "exact-pmu=on",
        .pairs = { { "powernv10", "power10" }, { "powernv", "power10" } },
        .console = "hvc0",
        /* The BMC, which holds the flash, is a default device. */
        .needs_default_devices = true,
        .buses = { "pcie.0", "pcie.1", "pcie.2", "pcie.3", "pcie.4", "pcie.5" },
        .cannot_migrate = true,
    },
    {
        .name = "loongarch64",
        .aliases = { "loong64", "loongarch", "la64" },
        .machine = "virt",
        .cpu = "la464",
        .cpu_options = "pmu=on",
        .console = "ttyS0",
        .kernel_options = "earlycon=uart,mmio,0x1fe001e0 perfvm_hold_event=1 "
                          "swiotlb=noforce",
        .firmware = "QEMU_EFI.fd",
        .firmware_gave_up = "UEFI Interactive Shell",
    },
};

static const Arch other_coresight_arches[] = {
    {
        /* On QEMU's other Armv9 CPUs, Linux works around errata of TRBE. */
        AARCH64("ete"),
        .cpu = "max",
        .modules = { "coresight-etm4x", "coresight-trbe" },
    },
    {
        AARCH64("off"),
        .cpu = "neoverse-n1",
    },
};

const Arch *arch_with_coresight(const Arch *arch, const char *kind)
{
    for (size_t i = 0; i < G_N_ELEMENTS(other_coresight_arches); i++) {
        if (g_str_equal(other_coresight_arches[i].coresight, kind)) {
            return &other_coresight_arches[i];
        }
    }
    return arch;
}

const Arch *arch_find(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);

    for (size_t i = 0; i < G_N_ELEMENTS(arches); i++) {
        if (g_str_equal(arches[i].name, lower) ||
            g_strv_contains(arches[i].aliases, lower)) {
            return &arches[i];
        }
    }
    return NULL;
}

char *arch_list(void)
{
    GString *list = g_string_new(arches[0].name);

    for (size_t i = 1; i < G_N_ELEMENTS(arches); i++) {
        g_string_append_printf(list, ", %s", arches[i].name);
    }
    return g_string_free(list, false);
}
