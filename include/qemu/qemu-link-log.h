/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The file that -device virtio-fs-pci,link-log=FILE appends to
 *
 * A symbolic link looks the same whoever made it, and can carry no extended
 * attribute. So the device lists each one that its guest makes or moves, and a
 * program on the host can refuse to follow those. It lists FIFOs too, which
 * would hold up such a program for ever.
 */

#ifndef QEMU_LINK_LOG_H
#define QEMU_LINK_LOG_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#define LINK_LOG_STATX_MASK (STATX_INO | STATX_BTIME)

/*
 * An entry is in the host's byte order. It names no device, because device
 * numbers can change when the host reboots.
 */
typedef struct LinkLogEntry {
    uint64_t inode;
    uint64_t birth;         /* nanoseconds, or 0 if the host doesn't know */
    uint64_t share_inode;   /* of the directory that the guest was given */
} LinkLogEntry;

static inline bool link_log_lists(const struct statx *file)
{
    return S_ISLNK(file->stx_mode) || S_ISFIFO(file->stx_mode);
}

static inline LinkLogEntry link_log_entry(const struct statx *link,
                                          uint64_t share_inode)
{
    uint64_t birth = link->stx_btime.tv_sec * 1000000000ULL +
                     link->stx_btime.tv_nsec;

    return (LinkLogEntry) {
        link->stx_ino, link->stx_mask & STATX_BTIME ? birth : 0, share_inode
    };
}

#endif
