/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The trace unit's comparators of addresses and IDs, and the filters that use
 * them. An address range excludes its upper address, which is how Linux
 * programs one.
 */

#include "qemu/osdep.h"
#include "etm4-internal.h"

/*
 * Whether any @selected comparator matches @id. Byte n of @ignored is the mask
 * of comparator n, with one bit for each byte of @id that it ignores.
 */
static bool matches_id(const uint32_t *values, uint32_t ignored,
                       unsigned selected, uint32_t id)
{
    bool matches = false;

    for (unsigned n = 0; n < ETM4_ID_COMPARATORS; n++) {
        uint32_t difference = id ^ values[2 * n];

        for (unsigned byte = 0; byte < sizeof(id); byte++) {
            if (ignored & BIT(8 * n + byte)) {
                difference = deposit32(difference, 8 * byte, 8, 0);
            }
        }
        matches |= (selected & BIT(n)) && !difference;
    }
    return matches;
}

bool etm4_matches_context_id(const ETM4 *t, unsigned selected)
{
    return matches_id(&t->regs[R_TRCCIDCVR], t->regs[R_TRCCIDCCTLR], selected,
                      t->context.context_id);
}

bool etm4_matches_vmid(const ETM4 *t, unsigned selected)
{
    return matches_id(&t->regs[R_TRCVMIDCVR], t->regs[R_TRCVMIDCCTLR], selected,
                      t->context.vmid);
}

static uint64_t comparator_value(const ETM4 *t, unsigned n)
{
    const uint32_t *halves = &t->regs[R_TRCACVR + 2 * n];

    return deposit64(halves[0], 32, 32, halves[1]);
}

static bool comparator_applies(const ETM4 *t, unsigned n)
{
    uint32_t attributes = t->regs[R_TRCACATR + 2 * n];
    unsigned excluded = FIELD_EX32(attributes, TRCACATR, EXLEVEL_NS);
    unsigned ids = BIT(FIELD_EX32(attributes, TRCACATR, CONTEXT));

    return !(excluded & BIT(t->context.el)) &&
           (!(attributes & R_TRCACATR_NEEDS_CID_MASK) ||
            etm4_matches_context_id(t, ids)) &&
           (!(attributes & R_TRCACATR_NEEDS_VMID_MASK) ||
            etm4_matches_vmid(t, ids));
}

bool etm4_passes_addresses(const ETM4 *t, unsigned selected, const ETM4Run *run,
                           ETM4Run *hits)
{
    *hits = (ETM4Run) { .first = UINT64_MAX };
    for (unsigned n = 0; selected >> n && n < ETM4_COMPARATORS; n++) {
        uint64_t address = comparator_value(t, n) & ~3ULL;

        if ((selected & BIT(n)) && comparator_applies(t, n) &&
            address >= run->first && address <= run->last) {
            hits->first = MIN(hits->first, address);
            hits->last = MAX(hits->last, address);
        }
    }
    return hits->first <= hits->last;
}

bool etm4_in_ranges(const ETM4 *t, unsigned selected, const ETM4Run *run,
                    bool all, uint64_t *entry)
{
    *entry = UINT64_MAX;
    for (unsigned n = 0; selected >> n && n < ETM4_ADDRESS_RANGES; n++) {
        uint64_t low = ROUND_UP(comparator_value(t, 2 * n), 4);
        uint64_t high = comparator_value(t, 2 * n + 1);
        uint64_t first = MAX(run->first, low);

        if ((selected & BIT(n)) && comparator_applies(t, 2 * n) &&
            (all ? run->first >= low && run->last < high
                 : first <= run->last && first < high)) {
            *entry = MIN(*entry, first);
        }
    }
    return *entry != UINT64_MAX;
}

uint64_t etm4_comparator_distance(const ETM4 *t, uint64_t address)
{
    uint64_t distance = UINT64_MAX;

    for (unsigned n = 0; n < ETM4_COMPARATORS; n++) {
        distance = MIN(distance, comparator_value(t, n) - address);
    }
    return MAX(distance / ETM4_INSN_SIZE, 1);
}

/*
 * Apply the ViewInst start/stop logic, and return whether any of @run is in the
 * started state. Instructions before a start point are removed from @run.
 */
static bool apply_start_stop(ETM4 *t, ETM4Run *run)
{
    bool was_started = ETM4_FIELD(t, TRCVICTLR, SSSTATUS);
    ETM4Run starts, stops;
    bool start = etm4_passes_addresses(t, ETM4_FIELD(t, TRCVISSCTLR, START),
                                       run, &starts);
    bool stop = etm4_passes_addresses(t, ETM4_FIELD(t, TRCVISSCTLR, STOP), run,
                                      &stops);

    if (start || stop) {
        t->regs[R_TRCVICTLR] = FIELD_DP32(t->regs[R_TRCVICTLR], TRCVICTLR,
                                          SSSTATUS,
                                          !stop || starts.last > stops.last);
    }
    if (start && !was_started) {
        run->first = starts.first;
    }
    return start || was_started;
}

bool etm4_excludes_el(const ETM4 *t)
{
    return ETM4_FIELD(t, TRCVICTLR, EXLEVEL_NS) & BIT(t->context.el);
}

bool etm4_filter_run(ETM4 *t, ETM4Run run, uint64_t *from)
{
    unsigned include = ETM4_FIELD(t, TRCVIIECTLR, INCLUDE);
    unsigned exclude = ETM4_FIELD(t, TRCVIIECTLR, EXCLUDE);

    if (!apply_start_stop(t, &run) || etm4_excludes_el(t) ||
        etm4_in_ranges(t, exclude, &run, true, from)) {
        return false;
    }
    *from = run.first;
    return !include || etm4_in_ranges(t, include, &run, false, from);
}

bool etm4_broadcasts(const ETM4 *t, uint64_t branch)
{
    ETM4Run run = { branch, branch };
    uint64_t entry;

    return ETM4_FIELD(t, TRCCONFIGR, BB) &&
           etm4_in_ranges(t, ETM4_FIELD(t, TRCBBCTLR, RANGE), &run, true,
                          &entry) == ETM4_FIELD(t, TRCBBCTLR, INCLUDE);
}
