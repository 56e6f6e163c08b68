/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Put a program's client request in the journal. As under Valgrind, a request
 * is a sequence of instructions that does nothing on hardware, with a register
 * that points to six words.
 */

#include "qemu/osdep.h"
#include "accel/tcg/getpc.h"
#include "exec/exec-all.h"
#include "exec/helper-proto-common.h"
#include "exec/memory.h"
#include "internal.h"

#define REQUEST_WORDS 6

/*
 * Returns NULL unless @address is RAM. A page fault leaves the helper, which
 * runs again after the guest has handled it.
 */
static void *probe_ram(CPUState *cpu, vaddr address, size_t size,
                       uintptr_t retaddr)
{
    return probe_read(cpu_env(cpu), address, size, cpu_mmu_index(cpu, false),
                      retaddr);
}

static bool read_bytes(CPUState *cpu, void *bytes, vaddr address, size_t size,
                       uintptr_t retaddr)
{
    for (size_t done = 0, length; done < size; done += length) {
        const void *piece;

        length = MIN(size - done, -((address + done) | TARGET_PAGE_MASK));
        piece = probe_ram(cpu, address + done, length, retaddr);
        if (!piece) {
            return false;
        }
        memcpy(bytes + done, piece, length);
    }
    return true;
}

static size_t read_name(CPUState *cpu, char *name, vaddr address,
                        uintptr_t retaddr)
{
    size_t length = 0;

    while (address && length < JOURNAL_MAX_NAME &&
           read_bytes(cpu, name + length, address + length, 1, retaddr) &&
           name[length]) {
        length++;
    }
    return length;
}

/* Like probe_ram(), but keep the memory mapped even if the guest unplugs it. */
static const void *pin_ram(CPUState *cpu, vaddr address, uintptr_t retaddr)
{
    void *host = probe_ram(cpu, address, sizeof(uint64_t), retaddr);
    ram_addr_t offset;

    if (host) {
        memory_region_ref(memory_region_from_host(host, &offset));
    }
    return host;
}

static void follow_ring(PMUJournal *j, vaddr start, uint64_t size, vaddr count,
                        uintptr_t retaddr)
{
    const char *pages[JOURNAL_MAX_DATA >> TARGET_PAGE_BITS_MIN];
    const uint64_t *head;

    if (!size || size > JOURNAL_MAX_DATA || count % sizeof(*head) ||
        (start | size) % TARGET_PAGE_SIZE) {
        return;
    }
    head = pin_ram(j->cpu, count, retaddr);
    for (size_t i = 0; i < size / TARGET_PAGE_SIZE; i++) {
        pages[i] = pin_ram(j->cpu, start + i * TARGET_PAGE_SIZE, retaddr);
        if (!head || !pages[i]) {
            return;
        }
    }
    journal_follow_ring(j, head, pages, TARGET_PAGE_SIZE, size);
}

static void answer(PMUJournal *j, uint64_t value)
{
    size_t size;
    void *reg = j->target->find_register(j->cpu, PMU_REQUEST_ANSWER, &size);

    stn_he_p(reg, size, value);
}

void HELPER(pmu_request)(CPUArchState *env)
{
    static __thread JournalRequest *request;
    CPUState *cpu = env_cpu(env);
    PMUJournal *j = pmu_engine_journal(cpu);
    uint64_t *arguments, words[REQUEST_WORDS];
    size_t size = 0;

    if (!read_bytes(cpu, words, journal_register(j, PMU_REQUEST_POINTER),
                    sizeof(words), GETPC())) {
        return;
    }
    request = request ?: g_malloc(sizeof(*request) + JOURNAL_MAX_DATA);
    request->code = le64_to_cpu(words[0]);
    arguments = request->arguments;
    for (int i = 1; i < REQUEST_WORDS; i++) {
        arguments[i - 1] = le64_to_cpu(words[i]);
    }
    switch (request->code) {
    case REQUEST_FOLLOW_RING:
        follow_ring(j, arguments[0], arguments[1], arguments[2], GETPC());
        return;
    case REQUEST_COPY_WRITES:
        /* The first request stands, so that a program can't replace it. */
        qatomic_cmpxchg(&journal_copied_call, -1, arguments[0] & INT_MAX);
        return;
    case REQUEST_IS_RUNNING:
        answer(j, 1);
        return;
    case REQUEST_START:
        pmu_engine_catch_up(cpu);
        pmu_engine_restart_model(cpu);
        break;
    case REQUEST_NAMED_DUMP:
        size = read_name(cpu, request->data, arguments[0], GETPC());
        break;
    case REQUEST_SEND:
        size = arguments[1];
        if (size > JOURNAL_MAX_DATA ||
            !read_bytes(cpu, request->data, arguments[0], size, GETPC())) {
            return;
        }
        break;
    }
    journal_write_totals(j);
    journal_write(j, JOURNAL_REQUEST, request, sizeof(*request) + size);
    if (request->code == REQUEST_SEND) {
        /*
         * The reader may have symbols to load, which is slow, so let it start.
         */
        journal_flush_file();
    }
}
