/*
 * Parse the settings of --fault and of "perfvm ctl NAME fault"
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "util/error.h"
#include "vm/faults.h"

typedef struct Fault {
    const char *name;
    uint32_t max;               /* a maximum of 1 makes it an on/off switch */
    const char *cpu_property;   /* set if it can't change at run time */
} Fault;

static const Fault faults[] = {
#define PMU_FAULT(id, name, max, description) { name, max }
#include "include/accel/pmu/faults.h.inc"
    { "counters", 31, "pmu-counters" },
    { "width", 64, "pmu-width" },
};

static const Fault *find_fault(const char *setting, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        size_t length = strlen(faults[i].name);

        if (!strncmp(setting, faults[i].name, length) &&
            setting[length] == '=') {
            return &faults[i];
        }
        g_string_append_printf(names, "%s %s", i ? "," : "", faults[i].name);
    }
    error_set(error, "'%s' is not KEY=VALUE with a fault for KEY:%s", setting,
              names->str);
    return NULL;
}

/* A fault that no architecture lists in data/arches.ini works on them all. */
static bool check_arch(const Fault *fault, const Arch *arch, GError **error)
{
    g_autoptr(GString) owners = g_string_new(NULL);
    const char *last = NULL;

    for (int i = 0; arch_at(i); i++) {
        if (g_strv_contains((const char **)arch_at(i)->faults, fault->name)) {
            g_string_append(owners, owners->len ? ", " : "");
            g_string_append(owners, last ?: "");
            last = arch_at(i)->name;
        }
    }
    return !last || g_strv_contains((const char **)arch->faults, fault->name) ||
           error_set(error, "the fault %s needs --arch %s%s%s", fault->name,
                     owners->str, owners->len ? " or " : "", last);
}

static GVariant *parse_fault(const Arch *arch, const char *setting,
                             const Fault **found, GError **error)
{
    const Fault *fault = *found = find_fault(setting, error);
    const char *value = fault ? strchr(setting, '=') + 1 : NULL;
    guint64 number;

    if (!fault || !check_arch(fault, arch, error)) {
        return NULL;
    }
    if (fault->max == 1) {
        if (g_str_equal(value, "on") || g_str_equal(value, "off")) {
            return g_variant_new_boolean(g_str_equal(value, "on"));
        }
        error_set(error, "%s takes on or off, not '%s'", fault->name, value);
    } else if (g_ascii_string_to_unsigned(value, 10, !!fault->cpu_property,
                                          fault->max, &number, NULL)) {
        return g_variant_new_uint32(number);
    } else {
        error_set(error, "%s takes a number from %d to %u, not '%s'",
                  fault->name, !!fault->cpu_property, fault->max, value);
    }
    return NULL;
}

bool fault_add(VmConfig *config, const char *setting, GError **error)
{
    const Fault *fault;
    g_autoptr(GVariant) value = parse_fault(config->arch, setting, &fault,
                                            error);
    g_autofree char *text = value ? g_variant_print(value, false) : NULL;
    GStrv *list;

    if (!value) {
        return false;
    }
    /* The lists hold KEY=VALUE strings, so GLib's environment calls fit. */
    list = fault->cpu_property ? &config->cpu_options : &config->faults;
    *list = g_environ_setenv(*list, fault->cpu_property ?: fault->name, text,
                             true);
    return true;
}

GVariant *fault_arguments(const Arch *arch, const char *setting, GError **error)
{
    const Fault *fault;
    g_autoptr(GVariant) value = parse_fault(arch, setting, &fault, error);

    if (!value) {
        return NULL;
    }
    if (fault->cpu_property) {
        error_set(error, "%s can't change while the guest runs", fault->name);
        return NULL;
    }
    return g_variant_new_parsed("{'path': <%s>, 'property': <%s>, 'value': %v}",
                                FAULTS_DEVICE_ID, fault->name,
                                g_steal_pointer(&value));
}
