/*
 * strict=on: an export that is as safe for a caching client as a local disk
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "fsdev/qemu-fsdev.h"
#include "qapi/error.h"
#include "9p-strict.h"

bool v9fs_strict_realize(V9fsState *s, Error **errp)
{
    static FileOperations ops;

    if (!(s->ctx.export_flags & V9FS_STRICT)) {
        return true;
    }
    /* The other models keep a file's attributes apart from the file. */
    if (!(s->ctx.export_flags & (V9FS_SM_NONE | V9FS_SM_PASSTHROUGH))) {
        error_setg(errp, "strict=on needs security_model=none or passthrough");
        return false;
    }
    if (!ops.init) {
        ops = local_ops;
        v9fs_override_for_open_files(&ops);
        v9fs_override_for_times(&ops);
        v9fs_override_for_lost_writes(&ops);
        if (pmu_repeatable) {
            v9fs_override_for_listings(&ops);
            v9fs_override_for_attributes(&ops);
        }
    }
    s->ops = &ops;
    return true;
}
