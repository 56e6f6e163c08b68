/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Print, and spend time according to, all that differs between two runs. */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <unistd.h>

static void depend_on(const char *name, uint64_t value)
{
    printf("%s %lx\n", name, value);
    for (uint64_t i = 0; i < value % 1009; i++) {
        asm volatile("");
    }
}

int main(void)
{
    static char input[1 << 20];
    uint64_t number = 0, reads = 0;

    getentropy(&number, sizeof(number));
    depend_on("getrandom", number);
    fread(&number, sizeof(number), 1, fopen("/dev/urandom", "r"));
    depend_on("urandom", number);
    depend_on("auxv", *(uint64_t *)getauxval(AT_RANDOM));
    depend_on("vdso", getauxval(AT_SYSINFO_EHDR));
    depend_on("stack", (uintptr_t)&number);
    depend_on("heap", (uintptr_t)malloc(1));
    depend_on("library", (uintptr_t)puts);
    depend_on("pid", getpid());
    while (read(STDIN_FILENO, input, sizeof(input)) > 0) {
        reads++;
    }
    depend_on("reads", reads);
    puts(getcwd(NULL, 0));
    for (char **variable = __environ; *variable; variable++) {
        puts(*variable);
    }
    return 0;
}
