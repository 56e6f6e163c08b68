/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The packets of ETMv4 (Arm IHI 0064) and ETE instruction trace. Nothing is
 * speculative, so no packet commits or cancels another.
 */

#include "qemu/osdep.h"
#include "qemu/bitops.h"
#include "hw/coresight/etm4-packets.h"

enum {
    EXTENSION = 0x00,
    TRACE_INFO = 0x01,
    TIMESTAMP = 0x02,
    TIMESTAMP_AND_CYCLES = 0x03,
    EXCEPTION = 0x06,
    /* followed by the cycles above the threshold */
    CYCLES = 0x0e,
    /* + n: the threshold plus n cycles, n <= 3 */
    FEW_CYCLES = 0x10,
    IGNORE = 0x70,
    ADDRESS_64_CONTEXT = 0x85,
    ADDRESS_MATCH = 0x90,
    ADDRESS_SHORT = 0x95,
    ADDRESS_32 = 0x9a,
    ADDRESS_64 = 0x9d,
    ATOMS_TAKEN = 0xc0,             /* + n: n + 4 taken */
    ATOMS_2 = 0xd8,
    ATOMS_TAKEN_THEN_NOT = 0xe0,    /* + n: n + 3 taken, then one not */
    ATOMS_1 = 0xf6,
    ATOMS_3 = 0xf8,
};

#define EXTENSION_OVERFLOW  0x05
#define ASYNC_ZEROS         11
#define MAX_TAKEN_IN_PACKET 24
#define MORE_FOLLOWS        0x80
#define NO_TIMESTAMP        0

#define MAX_FEW_CYCLES      3
#define MAX_CYCLES          MAKE_64BIT_MASK(0, ETM4_CYCLE_BITS)

#define SECTION_INFO        BIT(0)
#define SECTION_THRESHOLD   BIT(3)
#define INFO_CYCLE_COUNTS   BIT(0)

#define CONTEXT_AARCH64     BIT(4)
#define CONTEXT_NONSECURE   BIT(5)
#define CONTEXT_HAS_VMID    BIT(6)
#define CONTEXT_HAS_ID      BIT(7)

static void put_byte(ETM4Encoder *e, uint8_t byte)
{
    e->bytes[e->size++] = byte;
}

static void put_repeated(ETM4Encoder *e, uint8_t byte, size_t n)
{
    memset(e->bytes + e->size, byte, n);
    e->size += n;
}

static void put_word(ETM4Encoder *e, uint32_t word)
{
    stl_le_p(e->bytes + e->size, word);
    e->size += 4;
}

static void put_number(ETM4Encoder *e, uint32_t number)
{
    for (; number >= MORE_FOLLOWS; number >>= 7) {
        put_byte(e, number | MORE_FOLLOWS);
    }
    put_byte(e, number);
}

void etm4_put_atoms(ETM4Encoder *e)
{
    static const uint8_t by_count[] = { 0, ATOMS_1, ATOMS_2, ATOMS_3 };
    uint8_t *out = e->bytes + e->size;
    uint64_t atoms = e->atoms;
    unsigned left = e->num_atoms;

    while (left) {
        unsigned taken = cto64(atoms);
        unsigned used;

        if (taken < 3 || left == 3) {
            used = MIN(left, 3);
            *out++ = by_count[used] + (atoms & 7);
        } else if (taken < left && taken < MAX_TAKEN_IN_PACKET) {
            used = taken + 1;
            *out++ = ATOMS_TAKEN_THEN_NOT + taken - 3;
        } else {
            used = MIN(taken, MAX_TAKEN_IN_PACKET);
            *out++ = ATOMS_TAKEN + used - 4;
        }
        atoms >>= used;
        left -= used;
    }
    e->size = out - e->bytes;
    e->atoms = 0;
    e->num_atoms = 0;
}

static void put_header(ETM4Encoder *e, uint8_t header)
{
    etm4_put_atoms(e);
    put_byte(e, header);
}

void etm4_put_sync(ETM4Encoder *e, uint32_t threshold)
{
    etm4_put_atoms(e);
    put_repeated(e, 0, ASYNC_ZEROS);
    put_byte(e, 0x80);

    put_byte(e, TRACE_INFO);
    put_byte(e, SECTION_INFO | (threshold ? SECTION_THRESHOLD : 0));
    put_byte(e, threshold ? INFO_CYCLE_COUNTS : 0);
    if (threshold) {
        put_number(e, threshold);
    }
    e->threshold = threshold;
    memset(e->addresses, 0, sizeof(e->addresses));
    e->timestamp = NO_TIMESTAMP;
}

void etm4_put_overflow(ETM4Encoder *e)
{
    put_header(e, EXTENSION);
    put_byte(e, EXTENSION_OVERFLOW);
}

void etm4_put_mark(ETM4Encoder *e, ETM4Mark mark)
{
    put_header(e, mark);
}

static void remember_address(ETM4Encoder *e, uint64_t address)
{
    e->addresses[2] = e->addresses[1];
    e->addresses[1] = e->addresses[0];
    e->addresses[0] = address;
}

static void put_long_address(ETM4Encoder *e, uint8_t header, uint64_t address)
{
    put_byte(e, header);
    put_word(e, extract64(address, 2, 7) | extract64(address, 9, 7) << 8 |
                (address & 0xffff0000));
    if (header != ADDRESS_32) {
        put_word(e, address >> 32);
    }
}

void etm4_put_address(ETM4Encoder *e, uint64_t address)
{
    uint64_t changed;

    address &= ~3ULL;
    changed = address ^ e->addresses[0];
    etm4_put_atoms(e);

    if (!changed) {
        put_byte(e, ADDRESS_MATCH);
    } else if (address == e->addresses[1]) {
        put_byte(e, ADDRESS_MATCH + 1);
    } else if (address == e->addresses[2]) {
        put_byte(e, ADDRESS_MATCH + 2);
    } else if (!(changed >> 9)) {
        put_byte(e, ADDRESS_SHORT);
        put_byte(e, extract64(address, 2, 7));
    } else if (!(changed >> 17)) {
        put_byte(e, ADDRESS_SHORT);
        put_byte(e, extract64(address, 2, 7) | MORE_FOLLOWS);
        put_byte(e, address >> 9);
    } else {
        put_long_address(e, changed >> 32 ? ADDRESS_64 : ADDRESS_32, address);
    }
    remember_address(e, address);
}

void etm4_put_address_and_context(ETM4Encoder *e, uint64_t address, unsigned el,
                                  const uint32_t *vmid,
                                  const uint32_t *context_id)
{
    etm4_put_atoms(e);
    put_long_address(e, ADDRESS_64_CONTEXT, address);
    remember_address(e, address & ~3ULL);

    put_byte(e, el | CONTEXT_AARCH64 | CONTEXT_NONSECURE |
                (vmid ? CONTEXT_HAS_VMID : 0) |
                (context_id ? CONTEXT_HAS_ID : 0));
    if (vmid) {
        put_word(e, *vmid);
    }
    if (context_id) {
        put_word(e, *context_id);
    }
}

void etm4_put_exception(ETM4Encoder *e, ETM4Exception type,
                        uint64_t return_address)
{
    put_header(e, EXCEPTION);
    put_byte(e, type << 1 | 1);
    etm4_put_address(e, return_address);
}

uint64_t etm4_put_cycles(ETM4Encoder *e, uint64_t cycles)
{
    uint64_t counted = MIN(cycles, MAX_CYCLES);
    uint32_t excess = counted - e->threshold;

    if (excess <= MAX_FEW_CYCLES) {
        put_header(e, FEW_CYCLES + excess);
    } else {
        put_header(e, CYCLES);
        put_number(e, excess);
    }
    return cycles - counted;
}

static void put_time(ETM4Encoder *e, uint64_t timestamp)
{
    /* High bits that are left out keep their last value. */
    uint64_t changed = e->timestamp == NO_TIMESTAMP ? UINT64_MAX
                                                    : timestamp ^ e->timestamp;

    e->timestamp = timestamp;
    for (int i = 0; i < 8; i++) {
        changed >>= 7;
        put_byte(e, (timestamp & 0x7f) | (changed ? MORE_FOLLOWS : 0));
        if (!changed) {
            return;
        }
        timestamp >>= 7;
    }
    put_byte(e, timestamp);
}

void etm4_put_timestamp(ETM4Encoder *e, uint64_t timestamp, uint64_t cycles)
{
    put_header(e, e->threshold ? TIMESTAMP_AND_CYCLES : TIMESTAMP);
    put_time(e, timestamp);
    if (e->threshold) {
        put_number(e, MIN(cycles, MAX_CYCLES));
    }
}

void etm4_put_padding(ETM4Encoder *e, size_t size)
{
    etm4_put_atoms(e);
    put_repeated(e, IGNORE, size);
}
