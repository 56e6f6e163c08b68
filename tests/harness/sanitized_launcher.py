# SPDX-License-Identifier: GPL-2.0-or-later
"""The launcher and the unit tests, under AddressSanitizer and UBSan."""

from provision import cache
from provision.process import progress, run

OPTIONS = ('-Db_sanitize=address,undefined',
           '-Dc_args=-fno-sanitize-recover=all')


def build():
    """Bring this checkout's Meson build up to date; return its directory."""
    key = cache.digest([str(cache.CHECKOUT), *OPTIONS])
    directory = cache.root() / 'launcher' / f'sanitized-{key}'
    with cache.lock('launcher-sanitized'):
        # Meson writes this last.
        if not (directory / 'build.ninja').exists():
            progress('building the launcher and unit tests with sanitizers')
            cache.remove(directory)
            run('/usr/bin/meson', 'setup', *OPTIONS, directory, cache.CHECKOUT)
        run('ninja', '-C', directory)
    return directory
