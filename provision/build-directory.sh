# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh disable=SC2034
# Given $checkout, set $cache (as provisioning/cache.py does) and $build.

cache=${PERFVM_CACHE_DIR:-${XDG_CACHE_HOME:-${HOME:-$(
    getent passwd "$(id -u)" | cut -d: -f6)}/.cache}/perfvm}
build=$cache/launcher/$(printf %s "${checkout:?}" | sha256sum | cut -c-16)
