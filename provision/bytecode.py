# SPDX-License-Identifier: GPL-2.0-or-later
"""Compile a root's Python library, which its guest can't write to.

Bytecode is the same on every architecture, but not for every version. So the
guests' own Python does it, in its build for the host.
"""

import platform
from pathlib import Path

from . import sources
from .architectures import ARCHITECTURES
from .process import progress, run

# A file that doesn't compile has no use for bytecode.
SCRIPT = '''
import importlib.util, os, py_compile, sys
for top in sys.argv[1:]:
    for folder, folders, names in os.walk(top):
        folders.sort()
        for path in sorted(f'{folder}/{name}' for name in names):
            link = os.readlink(path) if os.path.islink(path) else ''
            source = link[1:] if link.startswith('/') else path
            if path.endswith('.py') and os.path.exists(source):
                py_compile.compile(
                    source, importlib.util.cache_from_source(path), f'/{path}',
                    quiet=2, invalidation_mode=
                    py_compile.PycInvalidationMode.UNCHECKED_HASH)
'''


def compile_library(root: Path) -> None:
    host = ARCHITECTURES.get(platform.machine())
    version = (root / 'usr/bin/python3').readlink().name
    tools = host and sources.unpacked(f'python-{host.name}',
                                      "fetching the guests' Python")
    if not (host and tools and (tools / 'usr/bin' / version).exists()):
        progress(f'no {version} runs on this host, so the guest will compile '
                 'each module that it imports')
        return
    libraries = tools / 'usr/lib' / host.triple
    loader, = libraries.glob('ld*.so.[0-9]')
    run(loader, '--library-path', f'$ORIGIN/../lib/{host.triple}',
        tools / 'usr/bin' / version, '-SBP', '-Xutf8', '-Wignore', '-c',
        SCRIPT, 'usr/lib/python3', f'usr/lib/{version}', cwd=root,
        env={'PYTHONHASHSEED': '0'})
