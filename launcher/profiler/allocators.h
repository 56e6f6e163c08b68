/*
 * Recognise the functions of memory allocators by their symbols
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_ALLOCATORS_H
#define PERFVM_ALLOCATORS_H

#include "profiler/symbols.h"

/* Each is named after a function that takes the same arguments. */
typedef enum Allocator {
    ALLOCATOR_NONE,
    ALLOCATOR_MALLOC,
    ALLOCATOR_CALLOC,
    ALLOCATOR_REALLOC,
    ALLOCATOR_MEMALIGN,
    ALLOCATOR_POSIX_MEMALIGN,
    ALLOCATOR_FREE,
    /* Not an allocator, but the start of a runtime with its own heap */
    ALLOCATOR_RUNTIME,
} Allocator;

/* By @symbol or any of its aliases */
Allocator allocators_find(const Symbol *symbol);

#endif
