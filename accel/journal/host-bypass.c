/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Turn off the host's speculative store bypass where it slows the journal.
 *
 * A host CPU lets a load bypass older stores, and starts over if one of them
 * had its address. AMD's Zen 5 often guesses wrong in blocks that write the
 * journal, which run twice as fast with the bypass off. The model's own code is
 * faster with it on.
 */

#include "qemu/osdep.h"
#include "internal.h"

#if defined(CONFIG_LINUX) && defined(CONFIG_CPUID_H)
#include <sys/prctl.h>
#include "qemu/cpuid.h"

#define ZEN5_FAMILY 0x1a

static bool controls_bypass;

static void __attribute__((constructor)) identify_host(void)
{
    unsigned a, b, c, d;

    __cpuid(0, a, b, c, d);
    controls_bypass = b == signature_AMD_ebx;
    __cpuid(1, a, b, c, d);
    controls_bypass &= extract32(a, 8, 4) + extract32(a, 20, 8) == ZEN5_FAMILY;
    /* Never turn on a bypass that was turned off as a mitigation. */
    controls_bypass &= prctl(PR_GET_SPECULATION_CTRL, PR_SPEC_STORE_BYPASS,
                             0, 0, 0) == (PR_SPEC_PRCTL | PR_SPEC_ENABLE);
}

void journal_allow_store_bypass(bool allow)
{
    static __thread bool is_allowed = true;

    if (controls_bypass && allow != is_allowed) {
        is_allowed = allow;
        prctl(PR_SET_SPECULATION_CTRL, PR_SPEC_STORE_BYPASS,
              allow ? PR_SPEC_ENABLE : PR_SPEC_DISABLE, 0, 0);
    }
}
#else
void journal_allow_store_bypass(bool allow)
{
}
#endif
