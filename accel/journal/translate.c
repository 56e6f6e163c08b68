/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Generate the code that logs a block in the journal, and that makes client
 * requests. Describe each block to the journal's reader.
 */

#include "qemu/osdep.h"
#include "accel/pmu/gen.h"
#include "internal.h"

/* A request is this many bytes that change nothing, and one instruction. */
#define PREAMBLE_BYTES 16
#define SMALLEST_PAGE 1024

static unsigned blocks;
/* The first numbers are kept for the stored translations of earlier runs. */
static unsigned last_reserved;
static uint8_t *is_adopted;

/* The block being translated. Its number is 0 if it isn't logged. */
static __thread JournalBlock block;
static __thread vaddr starts[TCG_MAX_INSNS + 1];
static __thread bool depends_on_neighbours;
/* The full description of the last block that was translated or adopted. */
static __thread JournalBlock *description;

static bool in_user_mode(const PMUJournal *j)
{
    return j && pmu_engine_is_in_user_mode(j->cpu);
}

bool journal_gen_block_start(DisasContextBase *db)
{
    bool is_kernel = !in_user_mode(pmu_engine_journal(tcg_ctx->cpu));
    bool is_logged = block_has(CF_PMU_COUNT) &&
                     (!is_kernel || journal_has_kernel) &&
                     qatomic_read(&blocks) < JOURNAL_MAX_BLOCKS / 2;

    block = (JournalBlock) {
        db->pc_first, is_logged ? qatomic_inc_fetch(&blocks) : 0,
        .is_kernel = is_kernel
    };
    depends_on_neighbours = false;
    return block.number;
}

void journal_gen_block_admitted(TCGv_ptr next_entry)
{
    uint64_t entry = journal_entry(ENTRY_BLOCK, (uint64_t)block.number << 32);

    tcg_gen_st_i32(tcg_constant_i32(entry >> 32), next_entry, 0);
    gen_commit(CPU_FIELD(pmu.next_entry), next_entry, sizeof(uint32_t));
}

/* Rules out nearly all instructions, without a walk of the page tables. */
static bool may_end_request(DisasContextBase *db, const char *code, size_t size)
{
    size_t in_page = SMALLEST_PAGE - db->pc_next % SMALLEST_PAGE;

    return db->host_addr[0] && translator_is_same_page(db, db->pc_next) &&
           !memcmp(db->host_addr[0] + (db->pc_next - db->pc_first),
                   code + PREAMBLE_BYTES, MIN(size - PREAMBLE_BYTES, in_page));
}

static bool ends_request(DisasContextBase *db, const PMUJournal *j)
{
    const char *code = j->target->request;
    size_t size = j->target->request_size;
    char found[2 * PREAMBLE_BYTES];

    if (!may_end_request(db, code, size)) {
        return false;
    }
    depends_on_neighbours = true;
    return !cpu_memory_rw_debug(j->cpu, db->pc_next - PREAMBLE_BYTES, found,
                                size, false) && !memcmp(found, code, size);
}

bool journal_gen_insn_start(DisasContextBase *db)
{
    const PMUJournal *j = pmu_engine_journal(tcg_ctx->cpu);

    starts[db->num_insns - 1] = db->pc_next;
    if (block.is_kernel || !ends_request(db, j)) {
        return false;
    }
    /* End the block, so that the request's totals have no later instruction. */
    db->max_insns = db->num_insns;
    gen_helper_pmu_request(tcg_env);
    return true;
}

/* While a block runs, only TCG's global for a register is up to date. */
static TCGv_i64 gen_read_register(PMURegister which)
{
    CPUState *cpu = tcg_ctx->cpu;
    size_t size;
    intptr_t offset = pmu_engine_journal(cpu)->target->find_register(
        cpu, which, &size) - (void *)cpu_env(cpu);
    TCGTemp *global = tcg_ctx->temps;
    TCGv_i64 extended;

    while (global->mem_base != tcgv_ptr_temp(tcg_env) ||
           global->mem_offset != offset) {
        global++;
        assert(global < tcg_ctx->temps + tcg_ctx->nb_globals);
    }
    if (global->base_type != TCG_TYPE_I32) {
        return temp_tcgv_i64(global);
    }
    extended = tcg_temp_new_i64();
    tcg_gen_extu_i32_i64(extended, temp_tcgv_i32(global));
    return extended;
}

/* Append @entry, and then @count registers from @first on. */
static void gen_append(TCGv_i64 entry, PMURegister first, unsigned count)
{
    TCGv_ptr slot = gen_load_pointer(CPU_FIELD(pmu.next_entry));
    TCGv_i64 high_first = tcg_temp_new_i64();

    tcg_gen_rotli_i64(high_first, entry, HOST_BIG_ENDIAN ? 0 : 32);
    tcg_gen_st_i64(high_first, slot, 0);
    for (unsigned i = 0; i < count; i++) {
        tcg_gen_st_i64(gen_read_register(first + i), slot,
                       (1 + i) * sizeof(uint64_t));
    }
    gen_commit(CPU_FIELD(pmu.next_entry), slot, (1 + count) * sizeof(uint64_t));
}

void journal_gen_branch(PMUSource source)
{
    static const struct {
        uint8_t type, first_register, registers;
    } forms[PMU_EXACT_SOURCES] = {
        [PMU_SRC_CALL] = { ENTRY_CALL, PMU_FIRST_ARGUMENT, JOURNAL_ARGUMENTS },
        [PMU_SRC_CALL_INDIRECT] = {
            ENTRY_CALL, PMU_FIRST_ARGUMENT, JOURNAL_ARGUMENTS
        },
        [PMU_SRC_JUMP] = { ENTRY_JUMP, PMU_FIRST_ARGUMENT, JOURNAL_ARGUMENTS },
        [PMU_SRC_JUMP_INDIRECT] = {
            ENTRY_JUMP_INDIRECT, PMU_FIRST_ARGUMENT, JOURNAL_ARGUMENTS
        },
        [PMU_SRC_RETURN] = { ENTRY_RETURN, PMU_RESULT, 1 },
        [PMU_SRC_FAR] = { ENTRY_KERNEL },
    };
    TCGv_i64 entry;

    block.has_branch = true;
    if (journal_has_calls && !block.is_kernel && forms[source].type) {
        entry = tcg_temp_new_i64();
        tcg_gen_extract_i64(entry, gen_read_register(PMU_STACK_POINTER), 0,
                            ENTRY_TYPE_SHIFT);
        tcg_gen_ori_i64(entry, entry, journal_entry(forms[source].type, 0));
        gen_append(entry, forms[source].first_register,
                   forms[source].registers);
    }
}

/* Translated code adjusts only the counts of instructions and extra cycles. */
void journal_gen_count(PMUSource source, int32_t amount)
{
    int event = source == PMU_SRC_INSN ? JOURNAL_INSNS : JOURNAL_CYCLES;

    gen_append(tcg_constant_i64(journal_cost(event, amount)), 0, 0);
}

static size_t description_size(const JournalBlock *b)
{
    return sizeof(*b) + b->insns;
}

static void write_description(const PMUJournal *j)
{
    description->is_counted = j->is_counting;
    journal_write(j, JOURNAL_BLOCK, description, description_size(description));
}

void journal_gen_block_end(DisasContextBase *db)
{
    block.insns = db->num_insns;
    description = g_realloc(description, description_size(&block));
    *description = block;
    translator_st(db, description->bytes, db->pc_first,
                  MIN(translator_st_len(db), JOURNAL_BLOCK_BYTES));
    starts[db->num_insns] = db->pc_next;
    for (int i = 0; i < db->num_insns; i++) {
        description->lengths[i] = starts[i + 1] - starts[i];
    }
    write_description(pmu_engine_journal(tcg_ctx->cpu));
}

bool journal_export_block(const void **note, size_t *size, uint32_t *number)
{
    *note = description;
    *size = block.number ? description_size(description) : 0;
    *number = block.number;
    return !depends_on_neighbours;
}

void journal_reserve_block_numbers(uint32_t last)
{
    blocks = last_reserved = MAX(last_reserved, last);
    g_free(is_adopted);
    is_adopted = g_malloc0(last_reserved + 1);
}

/*
 * Each stored block is adopted once. A second use may be for another file with
 * the same bytes, and so needs a number of its own.
 */
bool journal_adopt_block(CPUState *cpu, vaddr pc, const void *note, size_t size)
{
    if (!size) {
        return true;
    }
    description = memcpy(g_realloc(description, size), note, size);
    description->address = pc;
    if (!pmu_engine_journal(cpu) || description->number > last_reserved ||
        qatomic_xchg(&is_adopted[description->number], true)) {
        return false;
    }
    write_description(pmu_engine_journal(cpu));
    return true;
}
