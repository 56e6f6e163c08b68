/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Run SSE and AVX instructions with each exception unmasked in turn. Print
 * whether each raises SIGFPE, and what it leaves in its register and in MXCSR.
 */

#define _GNU_SOURCE
#include <float.h>
#include <math.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>

#define ALL_MASKED 0x1f80
#define MASK_SHIFT 7
enum { INVALID = 1, ZERO = 4, OVERFLOW = 8, UNDERFLOW = 16, INEXACT = 32 };

typedef double Pair __attribute__((vector_size(16)));

/* The asm that raises the signal clobbers memory. */
static int code;
static void *after;

static void skip_instruction(int signal, siginfo_t *info, void *context)
{
    code = info->si_code;
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] = (greg_t)after;
}

static void show(const char *text, Pair result, uint64_t integer, int mxcsr)
{
    uint64_t bits[2];

    memcpy(bits, &result, sizeof(bits));
    printf("%s: %d %lx %lx %lx %x\n", text, code, bits[0], bits[1], integer,
           mxcsr);
}

#define TRY(text) do { \
    int mxcsr = ALL_MASKED & ~(unmasked << MASK_SHIFT); \
    uint64_t integer = 7; \
    Pair result = a; \
    \
    code = 0; \
    asm volatile("lea 1f(%%rip), %%rdx; mov %%rdx, %3; ldmxcsr %2;" \
                 text "; 1: stmxcsr %2; ldmxcsr %5" \
                 : "+x"(result), "+r"(integer), "+m"(mxcsr), "=m"(after) \
                 : "x"(b), "m"((int) { ALL_MASKED }) : "rdx", "cc", "memory"); \
    show(text, result, integer, mxcsr); \
} while (0)

static void try_all(int unmasked, Pair a, Pair b)
{
    printf("unmasked %d: %g %g, %g %g\n", unmasked, a[0], a[1], b[0], b[1]);
    TRY("addsd %4, %0");
    TRY("divsd %4, %0");
    TRY("mulpd %4, %0");
    TRY("divpd %4, %0");
    TRY("sqrtpd %4, %0");
    TRY("maxsd %4, %0");
    TRY("comisd %4, %0");
    TRY("cmpltpd %4, %0");
    TRY("cvtsd2ss %4, %0");
    TRY("cvttsd2si %4, %1");
    TRY("roundsd $0, %4, %0");
    TRY("rcpps %4, %0; xorps %0, %0");
    TRY("xorpd %4, %0");
    TRY("vdivpd %4, %0, %0");
    TRY("vfmadd231sd %4, %4, %0");
}

int main(void)
{
    static const int exceptions[] = {
        0, INVALID, ZERO, OVERFLOW, UNDERFLOW, INEXACT
    };
    static const Pair operands[][2] = {
        { { 6, 8 }, { 4, 4 } },
        { { 1, 1 }, { 3, 3 } },
        { { 1, 1 }, { 0, 2 } },
        { { 1, 0 }, { 4, 0 } },
        { { 1, 1 }, { -4, 4 } },
        { { 1, 1 }, { NAN, 1 } },
        { { DBL_MAX, 1 }, { DBL_MAX, 1 } },
        { { DBL_MIN, 1 }, { DBL_MIN, 1 } },
        { { DBL_MIN, 1 }, { 4, 1 } },
    };

    sigaction(SIGFPE, &(struct sigaction) {
        .sa_sigaction = skip_instruction, .sa_flags = SA_SIGINFO
    }, NULL);
    for (size_t i = 0; i < sizeof(exceptions) / sizeof(*exceptions); i++) {
        for (size_t j = 0; j < sizeof(operands) / sizeof(*operands); j++) {
            try_all(exceptions[i], operands[j][0], operands[j][1]);
        }
    }
    return 0;
}
