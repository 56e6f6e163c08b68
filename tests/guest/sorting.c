/*
 * Branches of all kinds, in the C library: print some numbers, and sort them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef char Word[12];

static int compare(const void *a, const void *b)
{
    return strcmp(a, b);
}

int main(int argc, char **argv)
{
    int count = atoi(argv[1]);
    Word *words = calloc(count, sizeof(Word));

    for (int i = 0; i < count; i++) {
        snprintf(words[i], sizeof(Word), "%d", rand());
    }
    qsort(words, count, sizeof(Word), compare);
    return compare(words[0], words[count - 1]) > 0;
}
