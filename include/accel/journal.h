/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The journal, as TCG sees it. qemu/qemu-pmu-journal.h describes the file.
 */

#ifndef ACCEL_JOURNAL_H
#define ACCEL_JOURNAL_H

#include "exec/vaddr.h"

void journal_add_accel_properties(ObjectClass *oc);

/*
 * For the store of translations. Get the journal's description of the block
 * that this thread has just translated; *@size and *@number are 0 if it has
 * none. Returns false if the block can't be used by another process.
 */
bool journal_export_block(const void **note, size_t *size, uint32_t *number);

/*
 * Announce a stored block, given its exported @note, before it runs at @pc.
 * Returns false if the block has to be translated again.
 */
bool journal_adopt_block(CPUState *cpu, vaddr pc, const void *note,
                         size_t size);

/* Keep the numbers up to @last for stored blocks. Call it at start-up. */
void journal_reserve_block_numbers(uint32_t last);

#endif
