/*
 * -DPLANT=KIND plants a regression on the line that names that kind.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))
#define SPIN(laps) do { \
    for (int lap = laps; lap; lap--) { \
        __asm__ volatile("nop"); \
    } \
} while (0)
#define KEEP(value) ({ __asm__ volatile("" : : "r"(value) : "memory"); value; })

#ifndef HELPER_IS
#define HELPER_IS inline __attribute__((always_inline))
#endif

enum {
    NONE, LOOP, ALLOCATION, LIBRARY, INLINED, CALLBACK, REPETITION, REENTRY
};
#ifndef PLANT
#define PLANT NONE
#endif
#define IF_PLANTED(kind, statement) do { \
    if (PLANT == kind) { \
        statement; \
    } \
} while (0)

static HELPER_IS int mix(int value)
{
    SPIN(20);
    IF_PLANTED(INLINED, SPIN(50));
    return value * 31 % 1009;
}

static int order(const void *a, const void *b)
{
    IF_PLANTED(CALLBACK, SPIN(50));
    return *(const int *)a - *(const int *)b;
}

static NOINLINE void store(int *slot, int value)
{
    void *block = malloc(64);

    free(KEEP(block));
    IF_PLANTED(ALLOCATION, block = malloc(900); free(KEEP(block)));
    *slot = mix(value);
}

/* As an interpreter's loop is, it is re-entered. */
static NOINLINE void evaluate(int laps, void (*next)(void))
{
    SPIN(KEEP(laps));
    if (KEEP(next)) {
        next();
        SPIN(1);
    }
}

static NOINLINE void nested(void)
{
    IF_PLANTED(REENTRY, evaluate(1000, NULL));
    evaluate(1000, NULL);
    SPIN(1);
}

int main(void)
{
    static int values[1000];
    char text[32];

    for (int i = 0; i < 1000; i++) {
        IF_PLANTED(LOOP, SPIN(50));
        IF_PLANTED(LIBRARY, snprintf(text, sizeof(text), "%d", i); KEEP(i));
        IF_PLANTED(REPETITION, store(&values[i], i + 1));
        store(&values[i], i);
    }
    qsort(values, 1000, sizeof(int), order);
    evaluate(10, nested);
    return !KEEP(&text);
}
