/*
 * The host's files in the guest: shares, and a root of the user's
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "guest/machine/machine.h"

#define LAYERS "/.layers"
#define NEW_ROOT LAYERS "/root"
#define OWN_USR OWN_DIRECTORY "/usr"

/*
 * Uncached, 9p can't write from perf's ring buffer. A missing name is looked up
 * again, so that the host's new files show.
 */
#define OPTIONS_OF_9P \
    "trans=virtio,version=9p2000.L,msize=512000,cache=loose,negtimeout=0"

StringList root_writable_shares;
char root_upper_layer[32];

/* Each request to the host costs a context switch, so make reads large. */
static void raise_read_ahead(const char *path)
{
    char setting[64];
    struct stat share;

    if (!stat(path, &share)) {
        snprintf(setting, sizeof(setting), "/sys/class/bdi/%u:%u/read_ahead_kb",
                 major(share.st_dev), minor(share.st_dev));
        try_write_file(setting, "1024");
    }
}

/* @value has the flags of FRAME_SHARE or FRAME_ROOT. */
static void mount_export(const char *tag, const char *path, uint32_t value)
{
    int flags = MS_NOATIME | (value & SHARE_READ_ONLY ? MS_RDONLY : 0);
    bool uses_9p = value & EXPORTS_USE_9P;

    make_directories(path);
    if (!mount(tag, path, uses_9p ? "9p" : "virtiofs", flags,
               uses_9p ? OPTIONS_OF_9P : NULL)) {
        return;
    }
    if (errno == ENODEV) {
        fail("cannot mount a share at %s: the kernel needs %s", path,
             uses_9p ? "CONFIG_9P_FS=y" : "CONFIG_VIRTIO_FS=y");
    }
    fail("cannot mount a share at %s: %s", path, strerror(errno));
}

/* The layers lie in a tmpfs at @path, which the overlay then hides. */
static void mount_with_scratch_layer(const char *tag, const char *path,
                                     uint32_t value)
{
    struct stat top;

    make_directories(path);
    if (mount("tmpfs", path, "tmpfs", 0, NULL) || chdir(path)) {
        fail("cannot mount a tmpfs at %s: %s", path, strerror(errno));
    }
    mount_export(tag, "lower", value | SHARE_READ_ONLY);
    if (stat("lower", &top) || mkdir("work", 0700) || mkdir("upper", 0) ||
        chown("upper", top.st_uid, top.st_gid) || chmod("upper", top.st_mode) ||
        mount("overlay", path, "overlay", 0,
              "lowerdir=lower,upperdir=upper,workdir=work,redirect_dir=on") ||
        chdir("/")) {
        fail("cannot lay a writable layer over %s: %s", path, strerror(errno));
    }
}

void root_mount_share(uint32_t value, char *path)
{
    char tag[32];

    snprintf(tag, sizeof(tag), SHARE_MOUNT_TAG, value & SHARE_NUMBER);
    if (value & SHARE_DISCARDS_WRITES && !(value & SHARE_READ_ONLY)) {
        mount_with_scratch_layer(tag, path, value);
        return;
    }
    mount_export(tag, path, value);
    raise_read_ahead(path);
    if (!(value & SHARE_READ_ONLY)) {
        string_list_append(&root_writable_shares, path);
    }
}

bool root_is_shared(const char *path)
{
    struct stat file, share;

    if (stat(path, &file)) {
        return false;
    }
    for (size_t i = 0; i < root_writable_shares.count; i++) {
        if (!stat(root_writable_shares.items[i], &share) &&
            file.st_dev == share.st_dev) {
            return true;
        }
    }
    return false;
}

/*
 * Errors are ignored: the host's root may have the link already, and in our own
 * root its place may be read-only.
 */
void root_symlink(const char *path, const char *target)
{
    char *parent = strndupa(path, strrchr(path, '/') - path);

    make_directories(parent);
    (void)!symlink(target, path);
}

void root_bind(const char *source, const char *target)
{
    if (access(target, F_OK)) {
        make_directories(target);
    }
    if (mount(source, target, NULL, MS_BIND | MS_REC, NULL)) {
        fail("cannot mount %s at %s: %s", source, target, strerror(errno));
    }
}

static void mount_image(const char *device, const char *path)
{
    static const char *const types[] = { "ext4", "squashfs", "erofs" };

    make_directories(path);
    boot_await_device(device);
    for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
        if (!mount(device, path, types[i], MS_RDONLY | MS_SILENT, NULL)) {
            return;
        }
    }
    fail("--root: the image holds no file system that this kernel can mount; "
         "it takes a clean ext4, squashfs or erofs, with no partition table");
}

static bool mount_overlay(const char *top, const char *bottom)
{
    char options[256];

    make_directories(LAYERS "/upper");
    make_directories(LAYERS "/work");
    make_directories(NEW_ROOT);
    snprintf(root_upper_layer, sizeof(root_upper_layer), "/proc/self/fd/%d",
             open(LAYERS "/upper", O_PATH | O_CLOEXEC));
    snprintf(options, sizeof(options), "lowerdir=%s%s,upperdir=" LAYERS
             "/upper,workdir=" LAYERS "/work", top, bottom);
    return !mount("overlay", NEW_ROOT, "overlay", 0, options);
}

static void bind_our_perf(void)
{
    root_bind("/usr", NEW_ROOT OWN_USR);
    make_directories(NEW_ROOT OWN_BIN_PATH);
    mknod(NEW_ROOT OWN_BIN_PATH "/perf", S_IFREG, 0);
    root_bind("/init", NEW_ROOT OWN_BIN_PATH "/perf");
}

static void switch_to_overlay(void)
{
    static const char *const kept[] = { "/dev", "/proc", "/sys" };
    char path[PATH_MAX];

    for (size_t i = 0; i < ARRAY_SIZE(kept); i++) {
        snprintf(path, sizeof(path), NEW_ROOT "%s", kept[i]);
        root_bind(kept[i], path);
    }
    /*
     * Unshare first, so that the kernel goes on loading modules from the old
     * root. Move the mount as well as calling chroot(), because the kernel
     * refuses user namespaces to a process in a plain chroot.
     */
    if (unshare(CLONE_FS) || chdir(NEW_ROOT) ||
        mount(".", "/", NULL, MS_MOVE, NULL) || chroot(".")) {
        fail("cannot enter the root: %s", strerror(errno));
    }
}

void root_enter(uint32_t value, const char *device)
{
    bool is_users = value & ROOT_OWN, has_links = value & ROOT_LINKS;

    make_directories(LAYERS);
    mount("tmpfs", LAYERS, "tmpfs", 0, "mode=755");
    if (*device) {
        mount_image(device, LAYERS "/lower");
    } else if (is_users) {
        mount_export(ROOT_MOUNT_TAG, LAYERS "/lower", value | SHARE_READ_ONLY);
    }
    if (has_links) {
        mount_export(LINKS_MOUNT_TAG, LAYERS "/links", value | SHARE_READ_ONLY);
    }
    if (!mount_overlay(has_links ? LAYERS "/links:" : "",
                       is_users ? LAYERS "/lower" : "/")) {
        const char *cause = errno == ENODEV ?
            "the kernel needs CONFIG_OVERLAY_FS" : strerror(errno);

        if (is_users) {
            fail("cannot lay a writable layer over --root: %s", cause);
        }
        hint("the current directory was at " FIXED_SHARE_PATH " alone: %s",
             cause);
        return;
    }
    if (is_users) {
        bind_our_perf();
    } else {
        root_bind("/usr", NEW_ROOT "/usr");
    }
    switch_to_overlay();
    if (!mkdir("/tmp", 0) || has_links) {
        chmod("/tmp", 01777);
    }
    mkdir("/etc", 0755);
    perf_write_config();
    if (is_users) {
        network_add_own_name();
    }
}

/*
 * Our perf needs our libraries, which the user's root lacks. Give them to the
 * dynamic loader as an option, since perf's children would inherit a variable.
 */
void root_run_perf(int argc, char **argv)
{
    char **words = calloc(argc + 8, sizeof(char *));
    glob_t loader;

    if (words &&
        !glob(OWN_USR "/lib/?*-linux-gnu/ld[-6]*.so.[0-9]", 0, NULL, &loader)) {
        char *path = loader.gl_pathv[0];
        char *first[] = {
            /* perf would add the directory of its argv[0] to PATH. */
            path, "--argv0", "perf", "--inhibit-cache", "--library-path",
            strndup(path, strrchr(path, '/') - path), OWN_USR "/bin/perf",
        };

        memcpy(words, first, sizeof(first));
        memcpy(words + ARRAY_SIZE(first), argv + 1, argc * sizeof(char *));
        execv(path, words);
    }
    perror("perfvm: cannot start perf");
    exit(126);
}
