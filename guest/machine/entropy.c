/*
 * Seed the kernel's random number generator
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <fcntl.h>
#include <linux/random.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "guest/machine/machine.h"

void entropy_add(const void *bytes, size_t length)
{
    struct {
        int bits, length;
        uint8_t bytes[64];
    } pool = { .length = MIN(length, sizeof(pool.bytes)) };
    int fd = open("/dev/urandom", O_WRONLY | O_CLOEXEC);

    pool.bits = 8 * pool.length;
    memcpy(pool.bytes, bytes, pool.length);
    ioctl(fd, RNDADDENTROPY, &pool);
    ioctl(fd, RNDRESEEDCRNG);
    close(fd);
}

/*
 * The kernel reseeds its generator from the times of interrupts, which any edit
 * of a program changes. Once it has been up for two minutes, it reseeds only
 * once a minute, counted from when it first had enough entropy. So sleep for
 * two minutes, which a repeatable machine does in a moment, and only then give
 * it that entropy.
 */
void entropy_delay_reseeding(void)
{
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                    &(struct timespec) { .tv_sec = 121 }, NULL);
    entropy_add((uint8_t[32]) { 0 }, 32);
    /* Let the kernel finish the deferred work that seeding starts. */
    usleep(100000);
}
