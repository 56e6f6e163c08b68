/*
 * What --fault can ask for
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stdint.h>

#include "util/report.h"
#include "vm/faults.h"

typedef struct Fault {
    const char *name;
    uint32_t max;               /* 1 makes it a switch */
    const char *arches;         /* NULL for all */
    const char *cpu_property;   /* for what is fixed when the machine starts */
} Fault;

static const Fault faults[] = {
    { "seed", UINT32_MAX },
    { "skid", UINT32_MAX },
    { "irq-latency", UINT32_MAX },
    { "irq-loss", 100 },
    { "irq-spurious", UINT32_MAX },
    { "flush-delay", UINT32_MAX, "aarch64" },
    { "trace-overflow", UINT32_MAX, "aarch64" },
    { "imc-stall", 1, "ppc64le" },
    { "counters", 31, "x86_64, aarch64 or loongarch64", "pmu-counters" },
    { "width", 64, "loongarch64", "pmu-width" },
};

static char *complain_of_name(const char *setting)
{
    GString *error = g_string_new(NULL);

    g_string_printf(error, "'%s' is not KEY=VALUE with a fault for KEY:",
                    setting);
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_string_append_printf(error, "%s %s", i ? "," : "", faults[i].name);
    }
    return g_string_free(error, false);
}

static const Fault *find_fault(const char *setting)
{
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        size_t length = strlen(faults[i].name);

        if (!strncmp(setting, faults[i].name, length) &&
            setting[length] == '=') {
            return &faults[i];
        }
    }
    return NULL;
}

/* Returns the value in a form that suits both JSON and QEMU's options. */
static char *parse(const Arch *arch, const char *setting, const Fault **found,
                   char **error)
{
    const Fault *fault = *found = find_fault(setting);
    const char *value = fault ? strchr(setting, '=') + 1 : NULL;
    guint64 number;

    if (!fault) {
        *error = complain_of_name(setting);
    } else if (fault->arches && !strstr(fault->arches, arch->name)) {
        *error = g_strdup_printf("the fault %s needs --arch %s", fault->name,
                                 fault->arches);
    } else if (fault->max == 1) {
        if (g_str_equal(value, "on") || g_str_equal(value, "off")) {
            return g_strdup(g_str_equal(value, "on") ? "true" : "false");
        }
        *error = g_strdup_printf("%s takes on or off, not '%s'", fault->name,
                                 value);
    } else if (g_ascii_string_to_unsigned(value, 10, !!fault->cpu_property,
                                          fault->max, &number, NULL)) {
        return g_strdup_printf("%u", (uint32_t)number);
    } else {
        *error = g_strdup_printf("%s takes a number from %d to %u, not '%s'",
                                 fault->name, !!fault->cpu_property, fault->max,
                                 value);
    }
    return NULL;
}

void fault_add(Options *options, const char *setting)
{
    const Fault *fault;
    char *error;
    g_autofree char *value = parse(options->arch, setting, &fault, &error);
    GStrv *list;

    if (!value) {
        die("--fault: %s", error);
    }
    /* These lists have the form of an environment. */
    list = fault->cpu_property ? &options->cpu_options : &options->faults;
    *list = g_environ_setenv(*list, fault->cpu_property ?: fault->name, value,
                             true);
}

char *fault_arguments(const Arch *arch, const char *setting, char **error)
{
    const Fault *fault;
    g_autofree char *value = parse(arch, setting, &fault, error);

    if (!value) {
        return NULL;
    }
    if (fault->cpu_property) {
        *error = g_strdup_printf("%s can't change while the guest runs",
                                 fault->name);
        return NULL;
    }
    return g_strdup_printf("\"path\": \"" FAULTS_DEVICE_ID "\", "
                           "\"property\": \"%s\", \"value\": %s",
                           fault->name, value);
}
