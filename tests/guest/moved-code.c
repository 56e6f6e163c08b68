/*
 * Run one function in its file, as a copy elsewhere, after its page has been
 * replaced by a copy, and after mremap(). Then run it as a JIT's code, from a
 * shared mapping. Its symbol is that of data.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE 4096
#define ALL_ACCESS (PROT_READ | PROT_WRITE | PROT_EXEC)

typedef void Function(void);

Function wanderer;
__asm__(".text; .balign 4096; .type wanderer, @object\n"
        "wanderer: movabs $0x1234567812345678, %rdx; mov $1000, %ecx\n"
        "1: dec %ecx; jnz 1b; ret\n"
        ".size wanderer, . - wanderer; .balign 4096");

static void *new_page(void *address, int flags)
{
    return mmap(address, PAGE, ALL_ACCESS, MAP_ANONYMOUS | flags, -1, 0);
}

static void *run(void *code)
{
    ((Function *)code)();
    return code;
}

int main(void)
{
    char *copy = memcpy(new_page(NULL, MAP_PRIVATE), run(wanderer), PAGE);
    char path[32], *shared = memcpy(new_page(NULL, MAP_SHARED), copy, PAGE);
    FILE *map;

    run(copy);
    run(memcpy(new_page(wanderer, MAP_PRIVATE | MAP_FIXED), copy, PAGE));
    run(mremap(copy, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, 1L << 40));
    sprintf(path, "/tmp/perf-%d.map", getpid());
    map = fopen(path, "w");
    fprintf(map, "%lx 20 in shared memory\n", (long)run(shared));
    return fclose(map);
}
