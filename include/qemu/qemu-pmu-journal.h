/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What -accel tcg,x-pmu-journal=FILE writes: all that user mode runs while
 * the guest's PMU counts, in order. It is for the perfvm of the same build, so
 * it is in the host's byte order and has no version.
 */

#ifndef QEMU_PMU_JOURNAL_H
#define QEMU_PMU_JOURNAL_H

#include <stdbool.h>
#include <stdint.h>

#include "qemu-pmu-trap.h"

#define JOURNAL_EVENT_NAMES \
    "instructions", "cycles", "branches", "branch-misses", "l1i-misses", \
    "l1d-misses", "llc-misses", "itlb-misses", "dtlb-misses", \
    "contended-misses"

enum { JOURNAL_INSNS, JOURNAL_CYCLES, JOURNAL_BRANCHES, JOURNAL_EVENTS = 10 };

#define JOURNAL_MAX_BLOCKS  (1 << 26)
#define JOURNAL_MAX_DATA    (256 * 1024)
#define JOURNAL_MAX_NAME    1024

/* The file is a sequence of these, each followed by its payload. */
typedef struct JournalChunk {
    uint16_t type;
    uint16_t cpu;
    uint32_t size;
} JournalChunk;

enum {
    JOURNAL_BLOCK,      /* JournalBlock: translated, and about to run */
    JOURNAL_ENTRIES,    /* entries, in words of 32 bits */
    JOURNAL_CAUSES,     /* causes in the access log */
    JOURNAL_MORE_CAUSES, /* the same for the branch log */
    JOURNAL_RESUME,     /* 64 bits: the stack pointer, back in user mode */
    JOURNAL_TOTALS,     /* JournalTotals */
    JOURNAL_REQUEST,    /* JournalRequest */
    JOURNAL_RING,       /* new bytes of the CPU's ring; none if it overran */
    JOURNAL_TRAP,       /* JournalTrap: user mode has entered the kernel */
    JOURNAL_KERNEL_ENTRIES, /* with x-pmu-journal-kernel: blocks and costs */
    JOURNAL_END,        /* 64 bits: a mask of the events that the machine has */
};

#define JOURNAL_BLOCK_BYTES 16

typedef struct JournalBlock {
    uint64_t address;
    uint32_t number;
    bool is_counted:1;    /* the PMU was running when it was translated */
    bool has_branch:1;
    bool is_kernel:1;
    uint16_t insns;
    uint8_t bytes[JOURNAL_BLOCK_BYTES];     /* first bytes, zero-padded */
    uint8_t lengths[];      /* of each instruction */
} JournalBlock;

/* The CPU's counts so far */
typedef struct JournalTotals {
    uint64_t user[JOURNAL_EVENTS];
    uint64_t kernel[JOURNAL_EVENTS];
    uint64_t page_faults;
} JournalTotals;

#define JOURNAL_MAX_WRITTEN 4096

typedef struct JournalTrap {
    uint64_t kind;          /* a PMUTrap */
    /* These are for a system call. */
    uint64_t number, first_argument;
    char written[];         /* see REQUEST_COPY_WRITES */
} JournalTrap;

/*
 * An entry has 64 bits, with its type in the top four. Its high word comes
 * first. ENTRY_BLOCK is the exception, and has only the high word.
 */
#define ENTRY_TYPE_SHIFT    60
#define ENTRY_VALUE_MASK    ((1ull << ENTRY_TYPE_SHIFT) - 1)

enum {
    /*
     * A block has started. Its number is at bit 32. All its instructions count.
     */
    ENTRY_BLOCK,
    /*
     * Add the signed amount in the low word to the last block's count of the
     * event at bit 32. An instruction implies its first cycle.
     */
    ENTRY_COST,
    /*
     * With x-pmu-journal-calls: how the block ended, and the stack pointer
     * after that.
     */
    ENTRY_CALL,
    ENTRY_RETURN,
    ENTRY_JUMP,
    ENTRY_JUMP_INDIRECT,
    ENTRY_KERNEL,
    /*
     * The CPU has entered the kernel. Treat this as ENTRY_KERNEL, unless it
     * follows such an entry, whose stack pointer is more exact.
     */
    ENTRY_LEFT_USER_MODE,
};

/*
 * A call or a jump is followed by this many argument registers, and a return by
 * the result's register. Each takes 64 bits, aligned to 32.
 */
#define JOURNAL_ARGUMENTS   3

#define JOURNAL_LOGS        2

/*
 * On a machine with a model, each chunk of JOURNAL_ENTRIES has a list of causes
 * for each log. The lists come in the same order, and any distance ahead.
 *
 * A cause has 64 bits: from the top how many words of entries came before it, a
 * mask of events and 32 bits of an amount. It belongs to the last block in
 * those words. A list ends with END_OF_CAUSES.
 */
#define END_OF_CAUSES       UINT64_MAX
#define CAUSE_POSITION_SHIFT 48
#define CAUSE_EVENTS_SHIFT  32

/* A client request of Valgrind's kind, and any bytes that it points to */
typedef struct JournalRequest {
    uint64_t code;
    uint64_t arguments[5];
    char data[];
} JournalRequest;

enum {
    /* Valgrind's RUNNING_ON_VALGRIND, which gets the answer 1 */
    REQUEST_IS_RUNNING = 0x1001,
    /*
     * Callgrind's request. The first argument points to a name, which is copied
     * into the data.
     */
    REQUEST_NAMED_DUMP = ('C' << 24 | 'T' << 16) + 3,
    /* Callgrind's, to start counting. It empties the model's caches. */
    REQUEST_START = ('C' << 24 | 'T' << 16) + 4,
    /*
     * From now on, journal what the kernel writes to a ring for this CPU,
     * before any program runs on. Arguments: the ring, its size, and the
     * address of a 64-bit count of the bytes written.
     */
    REQUEST_FOLLOW_RING = 'P' << 24 | 'V' << 16,
    /*
     * Pass data on. Arguments: its address, its size, and three for the reader.
     */
    REQUEST_SEND,
    /*
     * From now on, a trap for the system call with this number has the start
     * of its buffer, which it takes as write() does.
     */
    REQUEST_COPY_WRITES,
};

#endif
