/*
 * The configuration of a virtual machine
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "vm/config.h"

bool vm_has_qemu_option(const VmConfig *config, const char *name)
{
    for (char **word = config->qemu_arguments; *word; word++) {
        size_t dashes = strspn(*word, "-");

        if (dashes && g_str_equal(*word + dashes, name)) {
            return true;
        }
    }
    return false;
}

bool vm_has_bundled_kernel(const VmConfig *config)
{
    return !g_strcmp0(config->kernel, "bundled") ||
           !g_strcmp0(config->kernel, "bundled-lockdep");
}
