/*
 * Paths that a guest may have tampered with
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * A guest can leave a symbolic link in its share that points to any file of the
 * user's, in the hope that we read or overwrite that file. There are two
 * defences. Names are resolved before this command's guests start. Links and
 * FIFOs that earlier guests planted are recognized from QEMU's log of them.
 */

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#include "include/qemu/qemu-link-log.h"
#include "util/cache.h"
#include "util/error.h"
#include "util/paths.h"
#include "util/place.h"

typedef struct Walk {
    GString *path;      /* the path so far, with its links resolved */
    int links_left;
    char *planted;      /* the first link or FIFO of a guest's on the way */
    uint64_t share_inode;
} Walk;

static void walk_free(Walk *walk)
{
    g_string_free(walk->path, true);
    g_free(walk->planted);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Walk, walk_free)

char *place_log_path(void)
{
    return cache_path("guest-links");
}

/*
 * Returns the inode of the share in which a guest made @path, or 0 if none did.
 */
static uint64_t find_planting_share(const char *path)
{
    g_autoptr(GMappedFile) log = NULL;
    g_autofree char *log_path = NULL;
    struct statx status;
    LinkLogEntry wanted;
    const char *found;

    if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW,
              STATX_TYPE | LINK_LOG_STATX_MASK, &status) ||
        !link_log_lists(&status)) {
        return 0;
    }
    log_path = place_log_path();
    log = g_mapped_file_new(log_path, false, NULL);
    if (!log || g_mapped_file_get_length(log) < sizeof(wanted)) {
        return 0;
    }
    wanted = link_log_entry(&status, 0);
    /*
     * Search at every byte offset: a full disk may have cut an entry short, and
     * so misaligned all the later ones.
     */
    found = memmem(g_mapped_file_get_contents(log),
                   g_mapped_file_get_length(log) - sizeof(wanted.share_inode),
                   &wanted, offsetof(LinkLogEntry, share_inode));
    if (found) {
        memcpy(&wanted, found, sizeof(wanted));
    }
    return wanted.share_inode;
}

static void walk_components(Walk *walk, const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, "/", 0);

    if (*path == '/') {
        g_string_assign(walk->path, "/");
    }
    for (char **name = names; *name; name++) {
        g_autofree char *target = NULL;
        size_t length = walk->path->len;

        if (!**name) {
            continue;
        }
        if (!g_str_has_suffix(walk->path->str, "/")) {
            g_string_append_c(walk->path, '/');
        }
        g_string_append(walk->path, *name);
        if (!walk->planted) {
            walk->share_inode = find_planting_share(walk->path->str);
            walk->planted = walk->share_inode ? g_strdup(walk->path->str)
                                              : NULL;
        }
        target = g_file_read_link(walk->path->str, NULL);
        if (target && walk->links_left-- > 0) {
            g_string_truncate(walk->path, length);
            walk_components(walk, target);
        }
    }
}

static Walk walk_along(const char *path)
{
    Walk walk = { g_string_new("."), MAXSYMLINKS };

    walk_components(&walk, path);
    return walk;
}

/*
 * Returns the share that holds the planted file: the nearest directory above it
 * that has the logged inode. Returns NULL if there is none.
 */
static char *find_share(const Walk *walk)
{
    g_autofree char *parent = g_path_get_dirname(walk->planted);
    char *share = realpath(parent, NULL);
    struct stat status;

    while (share && (stat(share, &status) ||
                     status.st_ino != walk->share_inode)) {
        g_autofree char *below = share;

        share = g_str_equal(below, "/") ? NULL : g_path_get_dirname(below);
    }
    return share;
}

static bool stays_in_share(const Walk *walk)
{
    g_autofree char *share = find_share(walk);
    g_autofree char *end = realpath(walk->path->str, NULL);
    struct stat status;

    return share && end && path_is_within(end, share) &&
           !stat(end, &status) && !S_ISFIFO(status.st_mode);
}

static bool refuse_planted(const char *action, const char *name,
                           const Walk *walk, GError **error)
{
    const char *shown = walk->planted + 2 * g_str_has_prefix(walk->planted,
                                                             "./");
    bool is_link = g_file_test(shown, G_FILE_TEST_IS_SYMLINK);

    return error_set(error, "cannot %s %s: %s is a %s that a guest made; if "
                     "you trust it, make it again yourself", action, name,
                     shown, is_link ? "link" : "FIFO");
}

static bool may_read(const char *name, const Walk *walk, GError **error)
{
    return !walk->planted || stays_in_share(walk) ||
           refuse_planted("read", name, walk, error);
}

bool place_check(const char *name, GError **error)
{
    g_auto(Walk) walk = walk_along(name);

    return may_read(name, &walk, error);
}

/*
 * Whether @path must be written through rather than replaced: it is not a
 * regular file, or it is a link to a descriptor, as /dev/stdout is.
 */
static bool is_stream(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *directory = realpath(parent, NULL);
    struct stat status;

    return (!stat(path, &status) && !S_ISREG(status.st_mode)) ||
           (directory && g_file_test(path, G_FILE_TEST_IS_SYMLINK) &&
            (g_str_equal(directory, "/dev") ||
             g_str_has_prefix(directory, "/proc/")));
}

static Place place_from_walk(const char *name, const Walk *walk)
{
    int stream = is_stream(name) ? open(name, O_PATH | O_CLOEXEC) : -1;

    return (Place) { stream < 0 ? g_strdup(walk->path->str) : NULL, stream };
}

bool place_find_input(Place *place, const char *name, GError **error)
{
    g_auto(Walk) walk = walk_along(name);

    if (!may_read(name, &walk, error)) {
        return false;
    }
    *place = place_from_walk(name, &walk);
    return true;
}

bool place_find_output(Place *place, const char *name, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(name);
    g_auto(Walk) to_parent = walk_along(parent);
    g_auto(Walk) walk = walk_along(name);

    if (!walk.planted) {
        *place = place_from_walk(name, &walk);
    } else if (!to_parent.planted && find_planting_share(name)) {
        *place = (Place) { g_steal_pointer(&walk.planted), -1 };
    } else {
        return refuse_planted("write", name, &walk, error);
    }
    return true;
}

void place_free(Place *place)
{
    g_free(place->path);
    if (place->stream >= 0) {
        close(place->stream);
    }
}

static void close_keeping_errno(int fd)
{
    int cause = errno;

    close(fd);
    errno = cause;
}

int place_open_directory(const Place *place)
{
    g_autofree char *parent = g_path_get_dirname(place->path);
    g_auto(GStrv) names = g_strsplit(parent, "/", 0);
    int flags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    int fd = open(*parent == '/' ? "/" : ".", flags);

    for (char **name = names; *name && fd >= 0; name++) {
        int next = openat(fd, **name ? *name : ".", flags);

        close_keeping_errno(fd);
        fd = next;
    }
    return fd;
}

/*
 * The place was a regular file or missing, so anything else was put there by a
 * guest. O_NONBLOCK keeps the open of a FIFO from waiting for ever.
 */
static int open_regular_file(int directory, const char *name, int flags)
{
    int fd = openat(directory, name,
                    flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666);
    struct stat status;

    if (fd >= 0 && (fstat(fd, &status) || !S_ISREG(status.st_mode))) {
        close(fd);
        errno = ENXIO;
        return -1;
    }
    return fd;
}

int place_open(const Place *place, int flags)
{
    g_autofree char *name = NULL;
    int directory, fd;

    if (!place->path) {
        name = g_strdup_printf("/proc/self/fd/%d", place->stream);
        return open(name, flags | O_CLOEXEC, 0666);
    }
    directory = place_open_directory(place);
    if (directory < 0) {
        return -1;
    }
    name = g_path_get_basename(place->path);
    fd = open_regular_file(directory, name, flags);
    close_keeping_errno(directory);
    return fd;
}
