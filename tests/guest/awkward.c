/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Hard to profile: run a loop for as long under each of the arguments as the
 * thread's name, 200 calls deep, and then once more as a JIT's code.
 */

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define LAPS 1000000
#define DEPTH 200

/* The linker defines these. */
typedef void Label(void);
Label __start_loop, __stop_loop;

__attribute__((noinline, section("loop"))) void spin(long laps)
{
    while (laps--) {
        asm volatile("");
    }
}

__attribute__((noinline)) void descend(int depth)
{
    if (depth) {
        descend(depth - 1);
    } else {
        spin(LAPS);
    }
    asm volatile("");
}

static int run_copy(void)
{
    size_t size = (char *)__stop_loop - (char *)__start_loop;
    char *code = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char path[32];
    FILE *map;

    memcpy(code, (char *)__start_loop, size);
    __builtin___clear_cache(code, code + size);
    snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
    map = fopen(path, "w");
    fprintf(map, "%lx %zx made_at_run_time\n", (long)code, size);
    ((void (*)(long))code)(LAPS);
    return fclose(map);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        prctl(PR_SET_NAME, argv[i]);
        descend(DEPTH);
    }
    prctl(PR_SET_NAME, "jit");
    return run_copy();
}
