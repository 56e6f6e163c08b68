/*
 * The guest's network interfaces
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <arpa/inet.h>
#include <errno.h>
#include <net/if.h>
#include <net/route.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "guest/machine/machine.h"

/* The addresses are those of QEMU's user-mode network. */
#define OWN_ADDRESS "10.0.2.15"
#define NETMASK "255.255.255.0"
#define GATEWAY "10.0.2.2"
#define NAME_SERVER "10.0.2.3"

static bool socket_ioctl(unsigned long number, void *argument)
{
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool done = fd >= 0 && !ioctl(fd, number, argument);

    close(fd);
    return done;
}

static struct sockaddr ipv4(const char *text)
{
    union {
        struct sockaddr_in internet;
        struct sockaddr any;
    } result = { { AF_INET, .sin_addr = { inet_addr(text) } } };

    return result.any;
}

void network_start_loopback(void)
{
    socket_ioctl(SIOCSIFFLAGS, &(struct ifreq) {
        .ifr_name = "lo", .ifr_flags = IFF_UP
    });
}

void network_start(void)
{
    struct ifreq own = { .ifr_name = "eth0", .ifr_addr = ipv4(OWN_ADDRESS) };
    struct ifreq mask = { .ifr_name = "eth0", .ifr_netmask = ipv4(NETMASK) };
    struct ifreq up = { .ifr_name = "eth0", .ifr_flags = IFF_UP };
    struct rtentry route = {
        .rt_dst = ipv4("0.0.0.0"),
        .rt_genmask = ipv4("0.0.0.0"),
        .rt_gateway = ipv4(GATEWAY),
        .rt_flags = RTF_UP | RTF_GATEWAY,
    };

    boot_require_driver("/sys/bus/virtio/drivers/virtio_net",
                        "CONFIG_VIRTIO_NET");
    if (!socket_ioctl(SIOCSIFADDR, &own) ||
        !socket_ioctl(SIOCSIFNETMASK, &mask) ||
        !socket_ioctl(SIOCSIFFLAGS, &up) || !socket_ioctl(SIOCADDRT, &route)) {
        fail("cannot set up the network: %s", strerror(errno));
    }
    /* The root's file may link to that of a resolver which isn't running. */
    unlink("/etc/resolv.conf");
    try_write_file("/etc/resolv.conf", "nameserver " NAME_SERVER "\n");
}

void network_add_own_name(void)
{
    FILE *hosts = fopen("/etc/hosts", "ae");

    if (hosts) {
        fputs("\n127.0.0.1 localhost " HOST_NAME "\n", hosts);
        fclose(hosts);
    }
}
