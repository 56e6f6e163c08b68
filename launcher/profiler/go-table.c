/*
 * Read Go's table of functions, which even a stripped program has
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <gelf.h>

#include "profiler/go-table.h"

#define MAGIC_OF_1_18 0xfffffff0
#define MAGIC_OF_1_20 0xfffffff1

/*
 * The header has eight bytes, and then these fields, each as wide as a pointer.
 */
enum { FUNCTION_COUNT, TEXT_START = 2, NAMES, FUNCTIONS = 7 };
#define POINTER_WIDTH_AT 7

/* Returns 0 outside the table. */
static uint64_t number_at(const Elf_Data *table, uint64_t offset, size_t width)
{
    uint64_t number = 0;

    if (offset < table->d_size && table->d_size - offset >= width &&
        width <= sizeof(number)) {
        memcpy(&number, (char *)table->d_buf + offset, width);
    }
    return GUINT64_FROM_LE(number);
}

static uint64_t header_field(const Elf_Data *table, int index)
{
    size_t width = number_at(table, POINTER_WIDTH_AT, 1);

    return number_at(table, 8 + index * width, width);
}

void go_table_read(Elf *elf, Ranges *symbols)
{
    Elf_Data *table = elf_rawdata(elf_find_section(elf, ".gopclntab") ?:
                                  elf_find_section(elf,
                                                   ".data.rel.ro.gopclntab"),
                                  NULL);
    uint64_t magic = table && table->d_buf ? number_at(table, 0, 4) : 0;
    uint64_t text, rows, count;
    GElf_Shdr code = { 0 };

    if (magic != MAGIC_OF_1_18 && magic != MAGIC_OF_1_20) {
        return;
    }
    /* In a PIE, TEXT_START is 0 until it is relocated, so use that of .text. */
    gelf_getshdr(elf_find_section(elf, ".text"), &code);
    text = header_field(table, TEXT_START) ?: code.sh_addr;
    rows = header_field(table, FUNCTIONS);
    count = MIN(header_field(table, FUNCTION_COUNT), table->d_size / 8);
    /* A row has two 32-bit offsets: of a function's code, and of its _func. */
    for (uint64_t row = rows; count--; row += 8) {
        uint64_t description = rows + number_at(table, row + 4, 4);
        uint64_t name = header_field(table, NAMES) +
                        number_at(table, description + 4, 4);
        Symbol symbol = { NULL, text + number_at(table, row, 4) };

        if (name < table->d_size &&
            memchr((char *)table->d_buf + name, 0, table->d_size - name)) {
            symbol.name = (char *)table->d_buf + name;
            ranges_set(symbols, symbol.start,
                       text + number_at(table, row + 8, 4),
                       g_memdup2(&symbol, sizeof(symbol)));
        }
    }
}
