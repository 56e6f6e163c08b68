/*
 * Record in a result every setting that affects its counts
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

#include "cli/repeatable.h"
#include "cli/setup-record.h"

/*
 * The user's root is identified by its name. The default root is identified by
 * the version of its C library, since a Debian suite's contents change.
 */
static char *describe_root(const Run *run)
{
    const VmConfig *vm = &run->options.session.vm;
    const char *own = vm->root_directory ?: vm->root_image;
    g_autofree char *folder = g_path_get_dirname(run->parts.root);
    g_autofree char *path = g_build_filename(folder, "versions", NULL);
    g_autofree char *versions = NULL;
    char version[64];
    const char *libc;

    if (own) {
        return g_str_equal(own, "/") ? g_strdup("host")
                                     : g_path_get_basename(own);
    }
    g_file_get_contents(path, &versions, NULL, NULL);
    libc = strstr(versions ?: "", "\nlibc6 ");
    return libc && sscanf(libc, " libc6 %63s", version) == 1
           ? g_strconcat("libc6_", version, NULL) : g_strdup("");
}

static char *identify_kernel(const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);

    return g_strdup_printf("checksum %016" PRIx64, !file ? 0 :
                           XXH3_64bits(g_mapped_file_get_contents(file),
                                       g_mapped_file_get_length(file)));
}

static void add_and_free(GArray *setup, const char *key, char *value)
{
    settings_add(setup, key, value);
    g_free(value);
}

static void add_list(GArray *setup, const char *key, char **words)
{
    add_and_free(setup, key, g_strjoinv(" ", words));
}

static void add_machine(GArray *setup, const Run *run)
{
    static const char *const models[] = {
        [MODEL_ON] = "on", [MODEL_TIMING] = "timing", [MODEL_OFF] = "off",
    };
    const VmConfig *vm = &run->options.session.vm;

    settings_add(setup, "arch", vm->arch->name);
    settings_add(setup, "cpu", vm->cpu ?: vm->arch->cpu);
    add_and_free(setup, "kernel", g_path_get_basename(vm->kernel ?: "stock"));
    add_and_free(setup, "kernel-image", identify_kernel(run->parts.kernel));
    add_and_free(setup, "root", describe_root(run));
    settings_add(setup, "unlocked", run->parts.unlocked ?: "");
    settings_add(setup, "machine", vm->machine ?: "");
    settings_add(setup, "acpi", vm->acpi ? "yes" : "no");
    settings_add(setup, "smp", vm->smp);
    settings_add(setup, "memory", vm->memory);
    settings_add(setup, "model", models[vm->model]);
    add_list(setup, "model-option", vm->model_options);
    add_list(setup, "cpu-option", vm->cpu_options);
    add_list(setup, "machine-option", vm->machine_options);
    add_list(setup, "append", vm->append);
    add_list(setup, "package", vm->packages);
    add_list(setup, "module", vm->modules);
    add_list(setup, "fault", vm->faults);
    add_list(setup, "qemu-arg", vm->qemu_arguments);
}

void setup_record(Benchmark *benchmark, const Run *run)
{
    char *no_words = NULL;
    const Options *options = &run->options;
    const SessionConfig *config = &options->session;
    const Region *region = &options->region;
    g_autofree char *variables = g_strjoinv(" ", config->variables);
    GArray *setup = benchmark->setup;

    for (char **word = config->command; *word; word++) {
        g_ptr_array_add(benchmark->command, (char *)result_text(*word));
    }
    settings_add(setup, "perfvm", PERFVM_VERSION);
    add_machine(setup, run);
    add_and_free(setup, "seed", g_strdup_printf(
        options->seeds > 1 ? "%u to %u" : "%u", config->seed,
        config->seed + options->seeds - 1));
    add_and_free(setup, "date", repeatable_date_text(config));
    settings_add(setup, "directory",
                 config->stays_in_place ? config->vm.shares[0].guest : "");
    settings_add(setup, "env", settings_digest(variables));
    add_and_free(setup, "user", g_strdup_printf("%u:%u", config->vm.uid,
                                                config->vm.gid));
    add_list(setup, "setup", config->setup ?: &no_words);
    add_list(setup, "only", region->only);
    add_list(setup, "process", region->processes);
    add_list(setup, "thread", region->threads);
    settings_add(setup, "kernel-functions",
                 region->has_kernel_functions ? "yes" : "no");
    settings_add(setup, "collect-atstart",
                 region->collects_at_start ? "yes" : "no");
    settings_add(setup, "instr-atstart",
                 region->instruments_at_start ? "yes" : "no");
}
