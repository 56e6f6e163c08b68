/*
 * Print the clock, and between two readings the time of a file just changed
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static void print(struct timespec time)
{
    printf(" %ld%09ld", time.tv_sec, time.tv_nsec);
}

int main(void)
{
    static const int modes[] = { O_TRUNC, O_APPEND, 0 };

    for (int i = 0; i < 12; i++) {
        char name[] = { 'a' + i % 4, '\0' };
        struct timespec before, after;
        struct stat while_open, closed;
        int fd;

        clock_gettime(CLOCK_REALTIME, &before);
        fd = open(name, O_WRONLY | O_CREAT | modes[i % 3], 0644);
        if (write(fd, name, 1) != 1 || fstat(fd, &while_open) || close(fd) ||
            stat(name, &closed)) {
            return 1;
        }
        clock_gettime(CLOCK_REALTIME, &after);
        print(before);
        print(while_open.st_mtim);
        print(closed.st_mtim);
        print(after);
        putchar('\n');
        usleep(20000);
    }
    return 0;
}
