/*
 * Identify each translated block, and the function that it belongs to
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_CODE_H
#define PERFVM_CODE_H

#include "profiler/allocators.h"
#include "profiler/guest-files.h"
#include "profiler/harnesses.h"
#include "profiler/only.h"

/* The events that the journal has for each block, in the order of Costs */
typedef struct UserCosts {
    uint64_t of[JOURNAL_EVENTS];
} UserCosts;

typedef enum Role {
    ROLE_FUNCTION,
    ROLE_STUB,          /* a PLT stub, which is charged to its caller */
    ROLE_RESOLVER,      /* ld.so's lazy binder, which jumps to its result */
    ROLE_STACK_MOVER,   /* Go's morestack, which returns on a new stack */
    ROLE_NAMELESS,      /* one block of JIT code, named after the run */
} Role;

/* An executable mapping of a process */
typedef struct Mapping {
    const char *name;
    Binary *binary;     /* NULL unless the guest has sent an ELF file */
    uint64_t bias;      /* added to an address, gives the file offset */
    uint64_t origin;    /* the Place of offset 0; 0 until a block has run */
    bool is_own;        /* the file may be the user's, not a system library */
} Mapping;

/* How a routine appears in the result */
typedef struct Description {
    Function function;
    Position position;      /* known only for a script's function */
} Description;

/*
 * A function, as far as it is known during the run. The fields before @index
 * are its identity. Several routines may turn out to be one Function.
 */
typedef struct Routine {
    const char *file, *name;
    uint64_t address;       /* with @pid, identifies a ROLE_NAMELESS routine */
    uint32_t pid;
    Role role;
    uint32_t index;         /* in Code.routines */
    bool is_region;         /* it matches --only */
    bool is_running;        /* it has a frame on CallStacks.marked */
    bool is_watched;        /* it has a part in an allocator or a harness */
    Allocator allocator;
    HarnessRoles harness_roles;
    Description description;    /* read it with code_describe_routine() */
} Routine;

/*
 * Identifies an instruction. For code in a file, it is the same in every
 * process, wherever the file is mapped. For other code it is the address.
 */
typedef uint64_t Place;

/* A translation block, and what it has counted since the last dump */
typedef struct Block {
    /* See run_plain_blocks(). It is NULL unless the block is listed. */
    const Routine *plain_in;
    uint64_t runs;
    uint64_t weight;        /* @insns, and @has_branch at bit 32 */
    Routine *routine;
    Place place;
    struct Link *link;      /* caches the last call that it made */
    uint32_t size;          /* in bytes */
    uint16_t insns;
    bool has_branch;
    bool is_entry;          /* it starts its function */
    bool is_listed;         /* it is in Tally.blocks */
    bool is_in_vdso;
    bool takes_semaphore;
    UserCosts extra;        /* costs that don't follow from @runs */
    uint64_t *exits;        /* runs that stopped short of each instruction */
    const Mapping *file;    /* NULL if the code is in no file */
    uint64_t offset, address;   /* in @file, and as the linker assigned it */
    uint8_t bytes[JOURNAL_BLOCK_BYTES];     /* the start of its code */
    uint8_t lengths[];      /* of each instruction */
} Block;

/* All the code that has run. Nothing is ever removed. */
typedef struct Code {
    const Checkout *checkout;
    GuestFiles *guest_files;
    OnlyFilter *only;
    GPtrArray *blocks, *routines;
    GPtrArray *files;           /* one Mapping of each binary */
    GHashTable *block_set, *routine_set;
    GHashTable *by_symbol;      /* of Routine */
    GHashTable *file_numbers;   /* by Binary, counting from 1 */
    Routine *not_placed, *other_calls;  /* stand for costs with no function */
} Code;

Code *code_new(const Checkout *checkout, GuestFiles *guest_files,
               OnlyFilter *only);

/* Stands for a function of the kernel, or for a cause of its work. */
Routine *code_kernel_routine(Code *code, const char *name);

/* Describes a mapping that has the file's byte @offset at address @start. */
Mapping *code_map(const Code *code, const char *path, Binary *binary,
                  uint64_t start, uint64_t offset);

/*
 * Returns the Block for what QEMU has @translated in process @pid, which is 0
 * if it isn't known. @mapping is what the process has at that address, and
 * @file is the last file that it had there. Either may be NULL.
 *
 * With @may_wait, returns NULL for JIT code whose name --only needs, until the
 * guest has sent that name.
 */
Block *code_add_block(Code *code, const JournalBlock *translated, uint32_t pid,
                      Mapping *mapping, Mapping *file, bool may_wait);

/* Whether @file has the block's first bytes at @offset */
bool code_is_at(const Block *block, const Mapping *file, uint64_t offset);

/* Names a ROLE_NAMELESS block after the code at @offset in @original. */
void code_name_copy(Code *code, Block *block, const Mapping *original,
                    uint64_t offset);

/* Call this only after the run, when the JITs' maps are complete. */
const Description *code_describe_routine(const Code *code, Routine *routine);

#endif
