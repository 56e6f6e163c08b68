# SPDX-License-Identifier: GPL-2.0-or-later
"""Which parts of our QEMU may depend on which."""

import re
import subprocess

from harness import CHECKOUT
from provision import overlay, qemu, qemu_source


def engine_files():
    """In the order of the manual's table, from the bottom up."""
    page = (CHECKOUT / 'docs/engine.md').read_text()
    return re.findall(r'^\|[^|]*\| `([\w-]+\.c)` \|', page, re.M)


def symbols(path, *options):
    return set(subprocess.check_output(['nm', '-j', *options, path],
                                       text=True).split())


def test_each_file_of_the_engine_uses_only_those_below_it():
    files = engine_files()
    assert {*files, 'stubs.c'} == {
        path.name for path in CHECKOUT.glob('accel/pmu/*.c')}
    with qemu.work_tree() as build:
        targets = subprocess.check_output(['ninja', '-t', 'targets', 'all'],
                                          cwd=build, text=True)
        objects = [re.search(rf'^\S+/accel_pmu_{name}\.o', targets, re.M)[0]
                   for name in files]
        qemu.ninja('building the engine', build, *objects)
        above = set()
        for name in reversed(objects):
            assert not symbols(build / name, '--undefined-only') & above, name
            above |= symbols(build / name, '--defined-only', '--extern-only')
    assert 'pmu_tally' in above


def test_the_fixes_apply_to_plain_qemu_and_include_nothing_of_ours():
    fixes = sorted(qemu_source.PATCHES.glob('fixes/*.patch'))
    assert overlay.patched_files(qemu_source.pristine(), fixes)
    ours = [str(path) for path in qemu_source.own_files()]
    for fix in fixes:
        for header in re.findall(r'^\+#include "(.*)"', fix.read_text(), re.M):
            assert not any(path.endswith(f'/{header}') for path in ours), fix
