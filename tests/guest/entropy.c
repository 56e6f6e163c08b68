/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Print entropy from each source. LAPS and PADDING stand for an unrelated edit,
 * and the argument is how many MiB to read from each device.
 */

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <unistd.h>

/* volatile, so that the loop survives the optimizer. */
static volatile char padding[PADDING] = { 1 };

static void print_from(const char *device, int mebibytes)
{
    static uint64_t words[(1 << 20) / 8];
    int fd = open(device, O_RDONLY);

    do {
        if (read(fd, words, sizeof(words)) != sizeof(words)) {
            exit(1);
        }
    } while (--mebibytes > 0);
    printf("%lx\n", words[0]);
    close(fd);
}

int main(int argc, char **argv)
{
    uint64_t word;

    printf("%lx\n", *(uint64_t *)getauxval(AT_RANDOM));
    for (int i = 0; i < 2; i++) {
        for (long lap = 0; lap < LAPS; lap++) {
            padding[lap % PADDING]++;
        }
        if (getrandom(&word, sizeof(word), 0) != sizeof(word)) {
            return 1;
        }
        printf("%lx\n", word);
        print_from("/dev/urandom", atoi(argv[1]));
        print_from("/dev/random", atoi(argv[1]));
    }
    return 0;
}
