/*
 * Drivers and file systems of the guest
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <net/if.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guest/init.h"

#define HOST_NAME "perfvm"
#define FACTORY "/usr/share/factory"

/* The initramfs has these for --kernel DIR and --perf. */
#define OWN_MODULES "/.own-modules"
#define OWN_PERF "/.own-perf"

/* Devices appear a little after their drivers. */
#define DEVICE_POLL_US 2000
#define DEVICE_POLL_LIMIT 5000

typedef struct Mount {
    const char *type;
    const char *path;
    const char *options;
    const char *required;   /* the kernel option, if we can't do without */
} Mount;

static const Mount mounts[] = {
    { "devtmpfs", "/dev", NULL, "CONFIG_DEVTMPFS" },
    { "proc", "/proc", NULL, "CONFIG_PROC_FS" },
    { "sysfs", "/sys", NULL, "CONFIG_SYSFS" },
    { "devpts", "/dev/pts", "mode=620,ptmxmode=666" },
    { "tmpfs", "/dev/shm", "mode=1777" },
    { "tmpfs", "/tmp", "mode=1777" },
    { "tracefs", "/sys/kernel/tracing" },
    { "debugfs", "/sys/kernel/debug" },
    { "configfs", "/sys/kernel/config" },
};

static const char *const directories[] = {
    "/dev", "/proc", "/sys", "/tmp", "/usr", "/etc", "/root", "/run", "/mnt",
    "/var", "/var/tmp",
};

static const struct {
    const char *path;
    const char *target;
} links[] = {
    { "/bin", "usr/bin" },
    { "/sbin", "usr/sbin" },
    { "/lib", "usr/lib" },
    { "/lib32", "usr/lib32" },
    { "/lib64", "usr/lib64" },
    { "/dev/fd", "/proc/self/fd" },
    { "/dev/stdin", "/proc/self/fd/0" },
    { "/dev/stdout", "/proc/self/fd/1" },
    { "/dev/stderr", "/proc/self/fd/2" },
};

static void for_each_in(const char *directory, void (*visit)(const char *))
{
    char pattern[PATH_MAX];
    glob_t matches;

    snprintf(pattern, sizeof(pattern), "%s/%s", directory, "*");
    if (!glob(pattern, 0, NULL, &matches)) {
        for (size_t i = 0; i < matches.gl_pathc; i++) {
            visit(matches.gl_pathv[i]);
        }
        globfree(&matches);
    }
}

/* If this fails, the driver is named when it is missed. */
static void load_module(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (syscall(SYS_finit_module, fd, "", 0) && errno != EEXIST) {
        fprintf(stderr, "cannot load %s: %s\n", path, strerror(errno));
    }
    close(fd);
    unlink(path);
}

/* A bare image finds no modules under its release, and needs them built in. */
static const char *with_release(const char *prefix)
{
    static char path[NAME_MAX];
    struct utsname kernel;

    uname(&kernel);
    snprintf(path, sizeof(path), "%s%s", prefix, kernel.release);
    return path;
}

static void make_link(const char *path, const char *target)
{
    if (symlink(target, path) && errno != EEXIST) {
        fail("cannot create %s: %s", path, strerror(errno));
    }
}

static void start_loopback(void)
{
    struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP };
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

    if (fd >= 0) {
        ioctl(fd, SIOCSIFFLAGS, &request);
        close(fd);
    }
}

/* The initramfs stays the root, which makes / writable. */
void system_start(void)
{
    for (size_t i = 0; i < ARRAY_SIZE(directories); i++) {
        mkdir(directories[i], 0755);
    }
    chmod("/", 0755);
    chmod("/var/tmp", 01777);
    for_each_in(with_release("/boot-modules-"), load_module);
    for (const Mount *m = mounts; m < mounts + ARRAY_SIZE(mounts); m++) {
        mkdir(m->path, 0755);
        if (mount(m->type, m->path, m->type, 0, m->options) && m->required) {
            fail("cannot mount %s: the kernel needs %s", m->path, m->required);
        }
    }
    for (size_t i = 0; i < ARRAY_SIZE(links); i++) {
        make_link(links[i].path, links[i].target);
    }
    (void)!sethostname(HOST_NAME, strlen(HOST_NAME));
    start_loopback();
}

static void require_driver(const char *directory, const char *option)
{
    if (access(directory, F_OK)) {
        fail("the kernel lacks a driver: it needs %s=y", option);
    }
}

static char port_path[PATH_MAX];

static void match_port(const char *directory)
{
    char path[PATH_MAX], name[sizeof(CHANNEL_PORT_NAME) + 1] = "";
    int fd;

    snprintf(path, sizeof(path), "%s/name", directory);
    fd = open(path, O_RDONLY | O_CLOEXEC);
    if (read(fd, name, sizeof(name) - 1) > 0 &&
        !strcmp(name, CHANNEL_PORT_NAME "\n")) {
        snprintf(port_path, sizeof(port_path), "/dev/%s", basename(directory));
    }
    close(fd);
}

int system_open_port(void)
{
    require_driver("/sys/bus/pci/drivers/virtio-pci", "CONFIG_VIRTIO_PCI");
    require_driver("/sys/class/virtio-ports", "CONFIG_VIRTIO_CONSOLE");
    for (int i = 0; i < DEVICE_POLL_LIMIT; i++) {
        struct pollfd port = { .events = POLLOUT };

        for_each_in("/sys/class/virtio-ports", match_port);
        port.fd = open(port_path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
        if (port.fd >= 0) {
            /* It reads as ended until the driver hears of the host's side. */
            while (poll(&port, 1, -1) < 0 || port.revents & POLLHUP) {
                usleep(DEVICE_POLL_US);
            }
            return port.fd;
        }
        usleep(DEVICE_POLL_US);
    }
    fail("the kernel did not find the virtio-serial port");
}

static void link_from_factory(const char *path)
{
    make_link(path + strlen(FACTORY), path);
}

static void mount_disk(const char *device, const char *path)
{
    for (int i = 0; i < DEVICE_POLL_LIMIT && access(device, F_OK); i++) {
        usleep(DEVICE_POLL_US);
    }
    if (mount(device, path, "ext4", MS_RDONLY, NULL)) {
        fail("cannot mount %s: %s", path, errno == ENODEV ?
             "the kernel needs CONFIG_EXT4_FS=y" : strerror(errno));
    }
}

void system_mount_root(void)
{
    require_driver("/sys/bus/virtio/drivers/virtio_blk", "CONFIG_VIRTIO_BLK");
    mount_disk("/dev/vda", "/usr");
    for_each_in(FACTORY "/etc", link_from_factory);
    if (!access(OWN_MODULES, F_OK)) {
        mount_disk("/dev/vdb", "/usr/lib/modules");
    }
    if (!access(OWN_PERF, F_OK) &&
        mount(OWN_PERF, "/usr/bin/perf", NULL, MS_BIND, NULL)) {
        fail("cannot replace perf: %s", strerror(errno));
    }
}

static void make_directories(const char *path)
{
    char prefix[PATH_MAX];

    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        snprintf(prefix, sizeof(prefix), "%.*s", (int)(end - path), path);
        mkdir(prefix, 0755);
    }
}

void system_mount_share(const char *path)
{
    /*
     * Uncached, 9p pins the pages that it writes from, and those of perf's
     * ring buffer can't be pinned. With cache=mmap, a stat() takes the host's
     * size for a file that is being written, which loses data. A name that is
     * missing is looked up again, so the host's new files show.
     */
    const char *options = "trans=virtio,version=9p2000.L,cache=loose,"
                          "negtimeout=0,msize=512000";

    require_driver("/sys/bus/virtio/drivers/9pnet_virtio",
                   "CONFIG_NET_9P_VIRTIO");
    make_directories(path);
    if (mount(SHARE_MOUNT_TAG, path, "9p", 0, options)) {
        fail("cannot share the current directory: %s", errno == ENODEV ?
             "the kernel needs CONFIG_9P_FS=y" : strerror(errno));
    }
}

/* Complaints go to the console: another kernel may do without the module. */
void system_modprobe(const char *module)
{
    pid_t pid;

    if (access(with_release("/lib/modules/"), F_OK)) {
        return;
    }
    pid = fork();
    if (!pid) {
        execl("/sbin/modprobe", "modprobe", "--", module, NULL);
        _exit(1);
    }
    waitpid(pid, NULL, 0);
}
