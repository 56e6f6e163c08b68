# SPDX-License-Identifier: GPL-2.0-or-later

system_ss.add(when: 'CONFIG_VIRTIO_FS', if_true: files(
  'attributes.c',
  'device.c',
  'files.c',
  'guard.c',
  'guest-view.c',
  'listing.c',
  'locks.c',
  'names.c',
  'nodes.c',
  'pci.c',
  'recordings.c',
  'request.c',
  'server.c',
  'stored-dates.c',
  'xattr.c',
))
