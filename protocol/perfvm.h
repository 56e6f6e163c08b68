/*
 * Tell "perfvm stat" what to count. Copy this file into your project.
 *
 * These are Callgrind's client requests, which do nothing on hardware. Where
 * Valgrind runs it hears them too, and its own header serves as well as this.
 * With PERFVM_NO_REQUESTS defined, they compile to nothing.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_H
#define PERFVM_H

#include <stdint.h>

#define PERFVM_CALLGRIND(n) (('C' << 24 | 'T' << 16) + (n))

/* Store the counts so far as a benchmark, and start again from 0. */
#define PERFVM_DUMP(name) perfvm_request(PERFVM_CALLGRIND(3), (uintptr_t)(name))
/* Forget the counts so far. */
#define PERFVM_ZERO()     perfvm_request(PERFVM_CALLGRIND(1), 0)
/* Turn counting on or off for this thread; see --collect-atstart. */
#define PERFVM_TOGGLE()   perfvm_request(PERFVM_CALLGRIND(2), 0)
/* Turn counting on or off for all threads; see --instr-atstart. */
#define PERFVM_START()    perfvm_request(PERFVM_CALLGRIND(4), 0)
#define PERFVM_STOP()     perfvm_request(PERFVM_CALLGRIND(5), 0)

/* @words holds the request's code and its five arguments. */
static inline __attribute__((always_inline))
void perfvm_submit(const uint64_t *words)
{
#ifdef PERFVM_NO_REQUESTS
    (void)words;
#elif defined(__x86_64__)
    /* Valgrind answers in RDX. */
    uint64_t answer = 0;

    __asm__ volatile("rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi;"
                     "rolq $51, %%rdi; xchgq %%rbx, %%rbx"
                     : "+d"(answer) : "a"(words) : "cc", "memory");
#elif defined(__aarch64__)
    __asm__ volatile("mov x4, %0; ror x12, x12, 3; ror x12, x12, 13;"
                     "ror x12, x12, 51; ror x12, x12, 61; orr x10, x10, x10"
                     : : "r"(words) : "x3", "x4", "memory");
#elif defined(__powerpc64__)
    __asm__ volatile("mr 4, %0; rotldi 0, 0, 3; rotldi 0, 0, 13;"
                     "rotldi 0, 0, 61; rotldi 0, 0, 51; or 1, 1, 1"
                     : : "r"(words) : "r3", "r4", "memory");
#elif defined(__loongarch64)
    __asm__ volatile("move $a7, %0; andi $zero, $zero, 3;"
                     "andi $zero, $zero, 13; andi $zero, $zero, 61;"
                     "andi $zero, $zero, 51; or $t1, $t1, $t1"
                     : : "r"(words) : "$a3", "$a7", "memory");
#else
    (void)words;
#endif
}

static inline __attribute__((always_inline))
void perfvm_request(uint64_t code, uint64_t argument)
{
    const uint64_t words[6] = { code, argument };

    perfvm_submit(words);
}

#endif
