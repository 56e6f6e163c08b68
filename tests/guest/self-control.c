/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Have perf count one loop alone, through the FIFOs in the environment. */

#include <assert.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void spin(long laps)
{
    for (long i = 0; i < laps; i++) {
        asm volatile("");
    }
}

static void tell_perf(const char *command)
{
    int control = open(getenv("PERF_CTL_FIFO"), O_WRONLY);
    int acks = open(getenv("PERF_ACK_FIFO"), O_RDONLY);
    char ack[5];

    assert(write(control, command, strlen(command)) == strlen(command));
    assert(read(acks, ack, 5) == 5 && !memcmp(ack, "ack\n", 5));
    close(control);
    close(acks);
}

int main(int argc, char **argv)
{
    spin(50000000);
    tell_perf("enable\n");
    spin(atol(argv[1]));
    tell_perf("disable\n");
    spin(50000000);
    return 0;
}
