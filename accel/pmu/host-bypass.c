/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A host CPU lets a load bypass older stores, and starts over if one of them
 * had its address. AMD's Zen 5 often guesses wrong in blocks that write the
 * journal, which then run twice as fast with the bypass off. The model's own
 * code is faster with it on.
 */

#include "qemu/osdep.h"
#include "internal.h"

#if defined(CONFIG_LINUX) && defined(CONFIG_CPUID_H)
#include <sys/prctl.h>
#include "qemu/cpuid.h"

#define ZEN5_FAMILY 0x1a

static bool is_steered;

static void __attribute__((constructor)) identify_host(void)
{
    unsigned a, b, c, d;

    __cpuid(0, a, b, c, d);
    is_steered = b == signature_AMD_ebx;
    __cpuid(1, a, b, c, d);
    is_steered &= extract32(a, 8, 4) + extract32(a, 20, 8) == ZEN5_FAMILY;
    /* Whoever has turned it off for safety must not get it back. */
    is_steered &= prctl(PR_GET_SPECULATION_CTRL, PR_SPEC_STORE_BYPASS,
                           0, 0, 0) == (PR_SPEC_PRCTL | PR_SPEC_ENABLE);
}

void pmu_host_allow_bypass(bool allow)
{
    static __thread bool is_allowed = true;

    if (is_steered && allow != is_allowed) {
        is_allowed = allow;
        prctl(PR_SET_SPECULATION_CTRL, PR_SPEC_STORE_BYPASS,
              allow ? PR_SPEC_ENABLE : PR_SPEC_DISABLE, 0, 0);
    }
}
#else
void pmu_host_allow_bypass(bool allow)
{
}
#endif
