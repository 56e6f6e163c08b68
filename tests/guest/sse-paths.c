/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * QEMU does SSE arithmetic on the host once the inexact flag is set, and in
 * softfloat before. Do each operation both ways, and print where they differ.
 */

#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define INEXACT             0x0020
#define DENORMALS_ARE_ZERO  0x0040
#define MASKED              0x1f80
#define ROUND_DOWN          0x2000
#define FLUSH_TO_ZERO       0x8000

#define LAPS 3000
#define COUNT(array) (sizeof(array) / sizeof(*(array)))

typedef struct Register {
    uint64_t words[4];
} Register;

typedef uint32_t Operation(Register *a, const Register *b, uint32_t mxcsr);

#define DEFINE(name, instruction) \
    static uint32_t name(Register *a, const Register *b, uint32_t mxcsr) \
    { \
        asm volatile("vmovdqu %0, %%ymm0; vmovdqu %2, %%ymm1; ldmxcsr %1;" \
                     instruction "; stmxcsr %1; vmovdqu %%ymm0, %0" \
                     : "+m"(*a), "+m"(mxcsr) : "m"(*b) : "xmm0", "xmm1"); \
        return mxcsr; \
    }
#define FORMS(X, op, s) \
    X(op##s##_scalar, #op "s" #s " %%xmm1, %%xmm0") \
    X(op##s##_swapped, "v" #op "s" #s " %%xmm0, %%xmm1, %%xmm0") \
    X(op##s##_packed, #op "p" #s " %%xmm1, %%xmm0") \
    X(op##s##_wide, "v" #op "p" #s " %%ymm1, %%ymm0, %%ymm0")
#define OPERATIONS(X, s) \
    FORMS(X, add, s) FORMS(X, sub, s) FORMS(X, mul, s) FORMS(X, div, s) \
    FORMS(X, min, s) FORMS(X, max, s)
#define ENTRY(name, instruction) { #name, name },

OPERATIONS(DEFINE, s)
OPERATIONS(DEFINE, d)

static const struct {
    const char *name;
    Operation *run;
} operations[] = { OPERATIONS(ENTRY, s) OPERATIONS(ENTRY, d) };

static uint64_t draw(void)
{
    static uint64_t state;

    state = state * 6364136223846793005 + 1442695040888963407;
    return state >> 32;
}

/* Mostly near an edge: zero, the denormals, 1, the largest, infinity, NaN. */
static uint64_t number(int bits, int fraction_bits, int is_odd)
{
    uint64_t top = (1 << (bits - fraction_bits - 1)) - 1, one = top / 2;
    uint64_t all = (1ull << fraction_bits) - 1;
    uint64_t exponents[] = {
        one, one - 1, one + 1, 0, 0, 1, 2, one / 2, top - 1, top
    };
    uint64_t fractions[] = { 0, 0, 1, all, (draw() << 32 | draw()) & all };

    return (draw() & 1) << (bits - 1) | fractions[draw() % COUNT(fractions)] |
           exponents[draw() % (is_odd ? COUNT(exponents) : 3)] << fraction_bits;
}

/* One odd element is enough for softfloat, so the others are ordinary. */
static Register operand(int is_double, int odd)
{
    Register r;

    for (int i = 0; i < COUNT(r.words); i++) {
        r.words[i] = is_double ? number(64, 52, i == odd / 2) :
                     number(32, 23, 2 * i == odd) |
                     number(32, 23, 2 * i + 1 == odd) << 32;
    }
    return r;
}

int main(void)
{
    static const uint32_t modes[] = {
        0, 0, DENORMALS_ARE_ZERO, FLUSH_TO_ZERO,
        DENORMALS_ARE_ZERO | FLUSH_TO_ZERO, ROUND_DOWN,
    };
    long agreed = 0;

    for (int i = 0; i < COUNT(operations) * LAPS; i++) {
        int which = i % COUNT(operations), odd = draw() & 1 ? draw() % 8 : 0;
        int is_double = which >= COUNT(operations) / 2;
        uint32_t mode = MASKED | modes[draw() % COUNT(modes)];
        Register a = operand(is_double, odd), b = operand(is_double, odd);
        Register soft = a, host = a;

        if ((operations[which].run(&soft, &b, mode) | INEXACT) ==
            operations[which].run(&host, &b, mode | INEXACT) &&
            !memcmp(&soft, &host, sizeof(soft))) {
            agreed++;
        } else {
            printf("%s %x: %lx %lx\n", operations[which].name, mode,
                   a.words[odd / 2], b.words[odd / 2]);
        }
    }
    printf("%ld agreed\n", agreed);
    return 0;
}
