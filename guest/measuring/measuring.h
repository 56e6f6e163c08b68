/*
 * The guest's part of perfvm stat: count a command, and send its code
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_GUEST_MEASURING_H
#define PERFVM_GUEST_MEASURING_H

#include "guest/util/util.h"

/* The body of a PERF_RECORD_MMAP2. */
typedef struct Mapping {
    uint32_t pid, tid;
    uint64_t start, length, offset;
    uint32_t major, minor;
    uint64_t inode, generation;
    uint32_t access, flags;
    char name[];
} Mapping;

/*
 * Fork, and return only in the child, which is counted from its exec. The
 * parent supervises the child, and exits as the child does.
 */
void measure_start(bool spools_input, uint32_t flags);
/* For init: kill all of the command, but let its @supervisor finish. */
void measure_kill(pid_t supervisor);

/* Tell the host which file @mapping maps, and send the file if it is new. */
void code_send_mapping(const Mapping *mapping);
/* Tell the host that the kernel has dropped the records of some mappings. */
void code_report_lost_mappings(void);
/*
 * Send what has been added to each /tmp/perf-PID.map. Returns whether there is
 * any process that might write such a map.
 */
bool code_send_jit_maps(void);
bool code_send_kernel_symbols(void);
void code_finish(void);

/* Returns the separate debug file of @program, whose path is @name, or -1. */
int debug_file_open(int program, const char *name);
/* Returns the file into which dwz has moved parts of @debug, or -1. */
int debug_file_open_shared(int debug);

#endif
