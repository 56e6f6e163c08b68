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

/* A function, as far as it is known during the run */
typedef struct Routine {
    const char *file, *name;
    uint64_t address;       /* these two are for ROLE_NAMELESS */
    uint32_t pid;
    Role role;
    uint32_t index;
    bool is_region;         /* --only names it */
    bool is_running;        /* on the stack that was last used */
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
    Costs extra;            /* beyond what its runs imply */
    uint64_t *exits;        /* runs that stopped short of each instruction */
    Binary *binary;         /* or NULL */
    uint64_t address;       /* in that */
    uint8_t lengths[];
} Block;

typedef struct Mapping Mapping;

/* Of Block and of Routine. They only grow. */
extern GPtrArray *code_blocks, *code_routines;
/* Of Setting: the libraries that ran */
extern GArray *code_libraries;
extern Routine *code_not_placed, *code_other_calls;

/* @regions are the patterns of --only. */
void code_init(char **regions);
/* One that no function which ran has matched, or NULL. */
const char *code_unmatched_region(void);
bool code_has_regions(void);

/* @offset of the file is at @start. */
Mapping *code_map(const char *path, Binary *binary, uint64_t start,
                  uint64_t offset);

/* @mapping is NULL if it isn't known. */
Block *code_add_block(const JournalBlock *translated, Mapping *mapping,
                      uint32_t pid);

/* For the end of the run */
Function code_name_routine(const Routine *routine);

#endif
