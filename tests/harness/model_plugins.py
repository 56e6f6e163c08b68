# SPDX-License-Identifier: GPL-2.0-or-later
"""Build a model of a user's own."""

import shlex
import subprocess

from provision import qemu_source

from .launcher import CHECKOUT


def build_model(source, directory, *flags):
    """As docs/model.md says. Returns the library."""
    library = directory / f'lib{source.stem}.so'
    glib = subprocess.check_output(['pkgconf', '--cflags', 'glib-2.0'],
                                   text=True)
    subprocess.run(['cc', '-O2', '-Wall', '-Werror', '-shared', '-fPIC',
                    *shlex.split(glib), f'-I{CHECKOUT}/include/qemu',
                    f'-I{qemu_source.pristine()}/include/qemu', *flags,
                    '-o', library, source], check=True)
    return library
