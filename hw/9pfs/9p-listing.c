/*
 * On a repeatable machine: list a directory by name, not as the host stores it
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "9p-strict.h"
#include "9p-util.h"

typedef struct Listing {
    GPtrArray *names;
    off_t position;
    struct dirent entry;
} Listing;

static FileOperations next;

/* By the fid's state, which outlasts a descriptor that the server reclaims. */
static GHashTable *listings;

static void free_listing(void *opaque)
{
    Listing *listing = opaque;

    g_ptr_array_unref(listing->names);
    g_free(listing);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* NULL and errno if the directory can't be read. */
static Listing *listing_of(FsContext *ctx, V9fsFidOpenState *directory)
{
    Listing *listing = g_hash_table_lookup(listings, directory);
    g_autoptr(GPtrArray) names = NULL;
    struct dirent *entry;

    if (listing) {
        return listing;
    }
    names = g_ptr_array_new_with_free_func(g_free);
    next.rewinddir(ctx, directory);
    while ((errno = 0, entry = next.readdir(ctx, directory))) {
        g_ptr_array_add(names, g_strdup(entry->d_name));
    }
    if (errno) {
        return NULL;
    }
    g_ptr_array_sort(names, by_name);
    listing = g_new0(Listing, 1);
    listing->names = g_steal_pointer(&names);
    g_hash_table_insert(listings, directory, listing);
    return listing;
}

static void sorted_rewinddir(FsContext *ctx, V9fsFidOpenState *directory)
{
    g_hash_table_remove(listings, directory);
}

static off_t sorted_telldir(FsContext *ctx, V9fsFidOpenState *directory)
{
    Listing *listing = listing_of(ctx, directory);

    return listing ? listing->position : -1;
}

static void sorted_seekdir(FsContext *ctx, V9fsFidOpenState *directory,
                           off_t position)
{
    Listing *listing = listing_of(ctx, directory);

    if (listing) {
        listing->position = MAX(position, 0);
    }
}

static struct dirent *sorted_readdir(FsContext *ctx,
                                     V9fsFidOpenState *directory)
{
    Listing *listing = listing_of(ctx, directory);

    if (!listing) {
        return NULL;
    }
    while (listing->position < listing->names->len) {
        const char *name = listing->names->pdata[listing->position++];
        struct stat status;

        if (!fstatat(dirfd(directory->dir.stream), name, &status,
                     AT_SYMLINK_NOFOLLOW)) {
            listing->entry = (struct dirent) {
                .d_ino = status.st_ino,
                .d_off = listing->position,
                .d_reclen = sizeof(struct dirent),
                .d_type = IFTODT(status.st_mode),
            };
            g_strlcpy(listing->entry.d_name, name,
                      sizeof(listing->entry.d_name));
            return &listing->entry;
        }
        if (errno != ENOENT) {
            return NULL;
        }
    }
    errno = 0;
    return NULL;
}

static int sorted_closedir(FsContext *ctx, V9fsFidOpenState *directory)
{
    g_hash_table_remove(listings, directory);
    return next.closedir(ctx, directory);
}

void v9fs_override_for_listings(FileOperations *ops)
{
    listings = g_hash_table_new_full(NULL, NULL, NULL, free_listing);
    next = *ops;
    ops->rewinddir = sorted_rewinddir;
    ops->telldir = sorted_telldir;
    ops->seekdir = sorted_seekdir;
    ops->readdir = sorted_readdir;
    ops->closedir = sorted_closedir;
}
