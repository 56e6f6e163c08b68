/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The init of a bare boot. With -no-reboot, this ends QEMU. */

#include <sys/reboot.h>

int main(void)
{
    return reboot(RB_AUTOBOOT);
}
