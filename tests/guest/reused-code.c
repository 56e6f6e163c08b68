/*
 * Code that shares its address with other code. With -DPLUGIN=NAME, a library.
 * The program takes triples of a library, a function and a number of calls.
 * With none, it runs code that it has patched and code that it has made.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifdef PLUGIN

void PLUGIN(void)
{
    for (int i = 0; i < 100000; i++) {
        __asm__ volatile("");
    }
}

#else

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define ALL_ACCESS (PROT_READ | PROT_WRITE | PROT_EXEC)

typedef void Function(void);

Function patched;
__asm__(".text; .balign 16; .type patched, @function\n"
        "patched: mov $2000, %ecx; 1: dec %ecx; jnz 1b; ret\n"
        ".size patched, . - patched");

int main(int argc, char **argv)
{
    char path[32], *code = (char *)patched, *copy;
    FILE *map;

    for (int i = 1; i + 2 < argc; i += 3) {
        void *library = dlopen(argv[i], RTLD_NOW);

        for (int calls = atoi(argv[i + 2]); calls--;) {
            ((Function *)dlsym(library, argv[i + 1]))();
        }
        dlclose(library);
    }
    if (argc > 1) {
        return 0;
    }
    patched();
    mprotect(code - (size_t)code % 4096, 4096, ALL_ACCESS);
    memcpy(code + 1, &(int) { 3000 }, sizeof(int));
    patched();
    copy = mmap(NULL, 4096, ALL_ACCESS, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ((Function *)memcpy(copy, code, 16))();
    sprintf(path, "/tmp/perf-%d.map", getpid());
    map = fopen(path, "w");
    fprintf(map, "%lx 10 made at run time\n", (long)copy);
    return fclose(map);
}

#endif
