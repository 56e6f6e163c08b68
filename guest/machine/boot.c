/*
 * Load the drivers, and mount the file systems that every guest has
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guest/machine/machine.h"

#define FACTORY "/usr/share/perfvm-factory"

/* Set-up adds these files to the initramfs for --kernel DIR and --perf. */
#define OWN_MODULES "/.own-modules"
#define OWN_PERF "/.own-perf"

/* Devices appear a little after their drivers. */
#define DEVICE_POLL_US 2000
#define DEVICE_POLL_LIMIT 5000

typedef struct Mount {
    const char *type;
    const char *path;
    const char *options;
    const char *required;   /* its kernel option, or NULL if it is optional */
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
    { "cgroup2", "/sys/fs/cgroup" },
};

static const char *const directories[] = {
    "/dev", "/proc", "/sys", "/tmp", "/usr", "/etc", "/root", "/run", "/mnt",
    "/var", "/var/tmp", OWN_DIRECTORY,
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

/* A failure isn't fatal: whatever needs the driver will report its absence. */
static void load_module(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (syscall(SYS_finit_module, fd, "", 0) && errno != EEXIST) {
        fprintf(stderr, "cannot load %s: %s\n", path, strerror(errno));
    }
    close(fd);
    unlink(path);
}

/*
 * Append the running kernel's release to @prefix. A kernel given as a bare
 * image has no such directory of modules, and needs its drivers built in.
 */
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

/* The initramfs stays the root, which makes / writable. */
void boot_start(void)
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
    /* New cgroups get perf's controller only if some other one is enabled. */
    try_write_file("/sys/fs/cgroup/cgroup.subtree_control", "+pids");
    (void)!sethostname(HOST_NAME, strlen(HOST_NAME));
}

void boot_require_driver(const char *directory, const char *option)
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

int boot_open_port(void)
{
    boot_require_driver("/sys/bus/pci/drivers/virtio-pci", "CONFIG_VIRTIO_PCI");
    boot_require_driver("/sys/class/virtio-ports", "CONFIG_VIRTIO_CONSOLE");
    for (int i = 0; i < DEVICE_POLL_LIMIT; i++) {
        struct pollfd port = { .events = POLLOUT };

        for_each_in("/sys/class/virtio-ports", match_port);
        port.fd = open(port_path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
        if (port.fd >= 0) {
            /* The port reports a hang-up until the host's side connects. */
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

void boot_await_device(const char *device)
{
    for (int i = 0; i < DEVICE_POLL_LIMIT && access(device, F_OK); i++) {
        usleep(DEVICE_POLL_US);
    }
}

static void mount_disk(const char *device, const char *path)
{
    boot_await_device(device);
    if (mount(device, path, "ext4", MS_RDONLY, NULL)) {
        fail("cannot mount %s: %s", path, errno == ENODEV ?
             "the kernel needs CONFIG_EXT4_FS=y" : strerror(errno));
    }
}

void boot_mount_disks(void)
{
    boot_require_driver("/sys/bus/virtio/drivers/virtio_blk",
                        "CONFIG_VIRTIO_BLK");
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

/* Errors go only to the console, since a user's kernel may not need @module. */
void boot_modprobe(const char *module)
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
