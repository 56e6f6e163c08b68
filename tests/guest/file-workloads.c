/*
 * Work with files in the current directory, for each line that names a workload
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <assert.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define FILES 100

static char data[1 << 20];

static void write_file(const char *name, int count, int size)
{
    int fd = open(name, O_WRONLY | O_CREAT | O_EXCL, 0644);

    while (count--) {
        assert(write(fd, data, size) == size);
    }
    close(fd);
}

static const char *name_of(int number)
{
    static char name[32];

    sprintf(name, "file-%d", number);
    return name;
}

static void write_and_remove(int files, int count, int size)
{
    for (int i = 0; i < files; i++) {
        write_file(name_of(i), count, size);
    }
    for (int i = 0; i < files; i++) {
        unlink(name_of(i));
    }
}

static void read_again(const char *name)
{
    for (int i = 0; i < FILES; i++) {
        int fd = open(name, O_RDONLY);

        assert(read(fd, data, 4096) == 4096);
        close(fd);
    }
}

/* The host has made it, so that no cache of the guest's has it. */
static void read_large(void)
{
    int fd = open("large", O_RDONLY);

    assert(fd >= 0);
    while (read(fd, data, sizeof(data)) > 0) {
        continue;
    }
    close(fd);
}

static void start_again(const char *name)
{
    for (int i = 0; i < 10; i++) {
        if (!fork()) {
            _exit(execl(name, name, "end", NULL));
        }
        wait(NULL);
    }
}

int main(int argc, char **argv)
{
    char workload[32];

    while (argc == 1 && scanf("%31s %*d", workload) == 1) {
        if (!strcmp(workload, "large-writes")) {
            write_and_remove(1, 32, sizeof(data));
        } else if (!strcmp(workload, "large-reads")) {
            read_large();
        } else if (!strcmp(workload, "small-writes")) {
            write_and_remove(1, 1000, 100);
        } else if (!strcmp(workload, "new-files")) {
            write_and_remove(FILES, 1, 3000);
        } else if (!strcmp(workload, "rereading")) {
            read_again(argv[0]);
        } else {
            start_again(argv[0]);
        }
        puts("done");
        fflush(stdout);
    }
    return 0;
}
