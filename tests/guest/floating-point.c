/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Floating point for the benchmarks: floating-point scalar|vector STEPS
 */

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BODIES 16
#define SIDE 128

/* Gravity, in doubles: each step depends on the last, so it stays scalar. */
static __attribute__((optimize("no-tree-vectorize")))
double orbit(long steps)
{
    static struct { double x, y, z, vx, vy, vz; } bodies[BODIES], *a, *b;

    for (int i = 0; i < BODIES; i++) {
        bodies[i].x = cos(i) * (i + 1);
        bodies[i].y = sin(i) * (i + 1);
        bodies[i].z = i / 10.0;
    }
    while (steps--) {
        for (a = bodies; a < bodies + BODIES; a++) {
            for (b = a + 1; b < bodies + BODIES; b++) {
                double x = a->x - b->x, y = a->y - b->y, z = a->z - b->z;
                double square = x * x + y * y + z * z + 0.01;
                double pull = 0.001 / (square * sqrt(square));

                a->vx -= x * pull;
                a->vy -= y * pull;
                a->vz -= z * pull;
                b->vx += x * pull;
                b->vy += y * pull;
                b->vz += z * pull;
            }
            a->x += a->vx / 1000;
            a->y += a->vy / 1000;
            a->z += a->vz / 1000;
        }
    }
    return bodies[0].x;
}

/* A product of matrices, then a stencil, in floats that the compiler packs. */
static double multiply(long steps)
{
    static float a[SIDE][SIDE], b[SIDE][SIDE], c[SIDE][SIDE];

    for (int i = 0; i < SIDE; i++) {
        for (int j = 0; j < SIDE; j++) {
            a[i][j] = b[j][i] = 1.0f / (i + j + 1);
        }
    }
    while (steps--) {
        memset(c, 0, sizeof(c));
        for (int i = 0; i < SIDE; i++) {
            for (int k = 0; k < SIDE; k++) {
                for (int j = 0; j < SIDE; j++) {
                    c[i][j] += a[i][k] * b[k][j];
                }
            }
        }
        for (int i = 1; i < SIDE - 1; i++) {
            for (int j = 1; j < SIDE - 1; j++) {
                a[i][j] = (c[i - 1][j] + c[i + 1][j] + c[i][j - 1] +
                           c[i][j + 1]) / (4 + c[i][j]) + 0.01f;
            }
        }
    }
    return a[1][1];
}

int main(int argc, char **argv)
{
    long steps = argc == 3 ? atol(argv[2]) : 0;

    printf("%a\n", steps && !strcmp(argv[1], "vector") ? multiply(steps)
                                                       : orbit(steps));
    return 0;
}
