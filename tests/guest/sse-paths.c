/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * QEMU does SSE arithmetic on the host once the inexact flag is set, and in
 * softfloat before, or while an exception is unmasked. Do each operation all
 * three ways, and print where they differ.
 */

#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define INEXACT             0x0020
#define DENORMALS_ARE_ZERO  0x0040
#define MASKS_ZERO_DIVISOR  0x0200
#define MASKED              0x1f80
#define ROUND_DOWN          0x2000
#define FLUSH_TO_ZERO       0x8000

#define LAPS 2000
#define COUNT(array) (sizeof(array) / sizeof(*(array)))

typedef struct Register {
    uint64_t words[4];
} Register;

typedef uint32_t Operation(Register *a, const Register *b, const Register *c,
                           uint32_t mxcsr);

#define DEFINE(name, instruction) \
    static uint32_t name(Register *a, const Register *b, const Register *c, \
                         uint32_t mxcsr) \
    { \
        asm volatile("ldmxcsr %1; vmovdqu %0, %%ymm0; vmovdqu %2, %%ymm1;" \
                     "vmovdqu %3, %%ymm2;" instruction \
                     "; stmxcsr %1; vmovdqu %%ymm0, %0" \
                     : "+m"(*a), "+m"(mxcsr) : "m"(*b), "m"(*c) \
                     : "xmm0", "xmm1", "xmm2"); \
        return mxcsr; \
    }
#define FORMS(X, op, s, first) \
    X(op##s##_scalar, #op "s" #s " %%xmm1, %%xmm0") \
    X(op##s##_swapped, "v" #op "s" #s " %%xmm0, %%xmm1, %%xmm0") \
    X(op##s##_memory, #op "s" #s " %2, %%xmm0") \
    X(op##s##_packed, #op "p" #s " %%xmm1, %%xmm0") \
    X(op##s##_wide, "v" #op "p" #s " %2, " first "%%ymm0")
#define BINARY(X, op, s) FORMS(X, op, s, "%%ymm0, ")
#define FUSED_FORMS(X, op, s) \
    X(op##s##_scalar, #op "s" #s " %%xmm2, %%xmm1, %%xmm0") \
    X(op##s##_wide, #op "p" #s " %3, %%ymm1, %%ymm0")
#define FUSED(X, op, s) \
    FUSED_FORMS(X, op##132, s) FUSED_FORMS(X, op##213, s) \
    FUSED_FORMS(X, op##231, s)
/* Values stay in the host's registers while another goes to softfloat. */
#define CHAIN(X, s) \
    X(chain##s, "mulp" #s " %%xmm1, %%xmm0; adds" #s " %%xmm1, %%xmm2;" \
                "movs" #s " %2, %%xmm1; subp" #s " %%xmm0, %%xmm1;" \
                "muls" #s " %%xmm2, %%xmm1; addp" #s " %%xmm1, %%xmm0")
#define OPERATIONS(X, s) \
    BINARY(X, add, s) BINARY(X, sub, s) BINARY(X, mul, s) BINARY(X, div, s) \
    BINARY(X, min, s) BINARY(X, max, s) FORMS(X, sqrt, s, "") CHAIN(X, s) \
    FUSED(X, vfmadd, s) FUSED(X, vfmsub, s) FUSED(X, vfnmadd, s) \
    FUSED(X, vfnmsub, s)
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
        Register c = operand(is_double, odd), soft = a, plain = a, host = a;
        Operation *run = operations[which].run;
        uint32_t flags = run(&host, &b, &c, mode | INEXACT);
        uint32_t unmasked = strncmp(operations[which].name, "div", 3)
                            ? MASKS_ZERO_DIVISOR : 0;

        if ((run(&soft, &b, &c, mode) | INEXACT) == flags &&
            (run(&plain, &b, &c, mode ^ unmasked) | INEXACT | MASKED) ==
            flags && !memcmp(&soft, &host, sizeof(soft)) &&
            !memcmp(&plain, &host, sizeof(plain))) {
            agreed++;
        } else {
            printf("%s %x: %lx %lx\n", operations[which].name, mode,
                   a.words[odd / 2], b.words[odd / 2]);
        }
    }
    printf("%ld agreed\n", agreed);
    return 0;
}
