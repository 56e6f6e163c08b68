/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Each function touches LINES new cache lines, with an instruction whose
 * accesses QEMU makes in a helper. The lines are too far apart to be
 * prefetched.
 */

#include <stddef.h>
#include <sys/mman.h>

#define LINES 1000
#define STRIDE 4096

#define TOUCH(name, text, ...) \
static void __attribute__((noinline)) name(char *memory) \
{ \
    for (char *line = memory; line < memory + LINES * STRIDE; \
         line += STRIDE) { \
        asm volatile(text : : "r"(line) : "memory", ## __VA_ARGS__); \
    } \
}

#ifndef ARM
TOUCH(long_load, "fldt (%0); fstp %%st(0)")
TOUCH(long_store, "fldz; fstpt (%0)")
TOUCH(environment_store, "fnstenv (%0)")
TOUCH(legacy_save, "fxsave (%0)")
TOUCH(extended_save, "mov $3, %%eax; xor %%edx, %%edx; xsave (%0)",
      "rax", "rdx")

static void (*const functions[])(char *) = {
    long_load, long_store, environment_store, legacy_save, extended_save
};
#else
#define ARCH ".arch armv8.8-a+sve\n"
#define ONE_LINE ARCH "ptrue p0.d, vl2;"
#define OPERANDS ARCH "mov x9, %0; mov x10, 64; add x11, %0, 2048;"
TOUCH(vector_load, ONE_LINE "ld1d z0.d, p0/z, [%0]", "v0")
TOUCH(vector_store, ONE_LINE "st1d z0.d, p0, [%0]")
TOUCH(first_fault_load, ONE_LINE "setffr; ldff1d z0.d, p0/z, [%0]", "v0")
TOUCH(gather, ONE_LINE "mov z1.d, 0; ld1d z0.d, p0/z, [%0, z1.d]", "v0", "v1")
TOUCH(scatter, ONE_LINE "mov z1.d, 0; st1d z0.d, p0, [%0, z1.d]", "v1")
TOUCH(fill, OPERANDS "setp [x9]!, x10!, xzr; setm [x9]!, x10!, xzr;"
      "sete [x9]!, x10!, xzr", "x9", "x10", "x11", "cc")
TOUCH(copy, OPERANDS "cpyfp [x9]!, [x11]!, x10!; cpyfm [x9]!, [x11]!, x10!;"
      "cpyfe [x9]!, [x11]!, x10!", "x9", "x10", "x11", "cc")

static void (*const functions[])(char *) = {
    vector_load, vector_store, first_fault_load, gather, scatter, fill, copy
};
#endif

int main(void)
{
    size_t count = sizeof(functions) / sizeof(*functions);
    char *memory = mmap(NULL, count * LINES * STRIDE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

    for (size_t i = 0; i < count; i++) {
        functions[i](memory + i * LINES * STRIDE);
    }
    return 0;
}
