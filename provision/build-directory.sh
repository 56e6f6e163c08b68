# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh disable=SC2034
# Given $checkout, set $cache, and $build to the launcher's place in it.

cache=$("${checkout:?}/provision/cache-directory")
build=$cache/launcher/$(printf %s "$checkout" | sha256sum | cut -c-16)
