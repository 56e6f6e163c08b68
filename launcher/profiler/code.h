/*
 * The blocks that programs run, and the functions that they belong to
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_CODE_H
#define PERFVM_CODE_H

#include "profiler/binary.h"

typedef enum Role {
    ROLE_FUNCTION,
    ROLE_STUB,          /* of the linker; it counts for its caller */
    ROLE_RESOLVER,      /* the dynamic linker's, which jumps to what it finds */
    ROLE_STACK_MOVER,   /* Go's, which returns on another stack */
    ROLE_NAMELESS,      /* one block of a JIT's, named when the run is over */
} Role;

typedef struct Mapping {
    const char *name;
    Binary *binary;     /* or NULL */
    uint64_t bias;      /* from an address to its offset */
    uint64_t origin;    /* the Place of offset 0, once any of it has run */
    bool is_own;        /* the file may be the user's */
} Mapping;

/* A function, as far as it is known during the run */
typedef struct Routine {
    const char *file, *name;
    uint64_t address;       /* these two are for ROLE_NAMELESS */
    uint32_t pid;
    Role role;
    uint32_t index;
    bool is_region;         /* --only names it */
    bool is_running;        /* on the stack that was last used */
    /* For ROLE_NAMELESS, once the run is over */
    Function named;
    Position position;
} Routine;

/* The same wherever a file is mapped */
typedef uint64_t Place;

typedef struct Block {
    Routine *routine;
    uint64_t runs;
    Place place, end;
    struct Link *link;      /* the last call that it made */
    uint16_t insns;
    bool has_branch;
    bool is_entry;
    bool is_listed;         /* in the tally */
    Costs extra;            /* beyond what its runs imply */
    uint64_t *exits;        /* runs that stopped short of each instruction */
    const Mapping *file;    /* or NULL */
    uint64_t address;       /* in that */
    uint8_t bytes[JOURNAL_BLOCK_BYTES];
    uint8_t lengths[];
} Block;

/* Of Block, of Routine, and a Mapping of each file that ran. They only grow. */
extern GPtrArray *code_blocks, *code_routines, *code_files;
extern Routine *code_not_placed, *code_other_calls;

void code_init(const Checkout *checkout);

/* @offset of the file is at @start. */
Mapping *code_map(const char *path, Binary *binary, uint64_t start,
                  uint64_t offset);

/*
 * For a process, which is 0 if it isn't known, @mapping is what it has there
 * and @file the last file that it had there. Either may be NULL. Returns NULL
 * if it @may_wait, and should: a JIT has yet to send the name.
 */
Block *code_add_block(const JournalBlock *translated, uint32_t pid,
                      Mapping *mapping, Mapping *file, bool may_wait);

/* Whether @file has the block's first bytes at @offset */
bool code_is_at(const Block *block, const Mapping *file, uint64_t offset);

/* These two are for the end of the run. @function may be NULL. */
void code_name_copy(Block *block, const Mapping *original, uint64_t offset);
Position code_describe_routine(Routine *routine, Function *function,
                               bool *is_own);

#endif
