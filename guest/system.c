/*
 * Drivers and file systems of the guest
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <linux/random.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "guest/init.h"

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

void system_write(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);

    if (fd >= 0) {
        (void)!write(fd, text, strlen(text));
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
    /* New groups get perf's controller only once another has been enabled. */
    system_write("/sys/fs/cgroup/cgroup.subtree_control", "+pids");
    (void)!sethostname(HOST_NAME, strlen(HOST_NAME));
}

void system_require_driver(const char *directory, const char *option)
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
    system_require_driver("/sys/bus/pci/drivers/virtio-pci",
                          "CONFIG_VIRTIO_PCI");
    system_require_driver("/sys/class/virtio-ports", "CONFIG_VIRTIO_CONSOLE");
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

void system_await(const char *device)
{
    for (int i = 0; i < DEVICE_POLL_LIMIT && access(device, F_OK); i++) {
        usleep(DEVICE_POLL_US);
    }
}

static void mount_disk(const char *device, const char *path)
{
    system_await(device);
    if (mount(device, path, "ext4", MS_RDONLY, NULL)) {
        fail("cannot mount %s: %s", path, errno == ENODEV ?
             "the kernel needs CONFIG_EXT4_FS=y" : strerror(errno));
    }
}

void system_mount_root(void)
{
    system_require_driver("/sys/bus/virtio/drivers/virtio_blk",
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

void system_add_entropy(const void *bytes, size_t length)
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
 * of a program moves. From two minutes after the boot, it does so only once a
 * minute, counted from when it first had enough entropy. A repeatable machine
 * sleeps that long in a moment.
 */
void system_calm_entropy(void)
{
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                    &(struct timespec) { .tv_sec = 121 }, NULL);
    system_add_entropy((uint8_t[32]) { 0 }, 32);
    /* Let the kernel finish the work that this starts. */
    usleep(100000);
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
