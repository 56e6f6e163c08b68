# SPDX-License-Identifier: GPL-2.0-or-later
"""A cached QEMU is built from the sources that its key stands for."""

import contextlib
import subprocess

import pytest

from provision import cache, qemu, qemu_source, sanitized
from provision.architectures import ARCHITECTURES

ARCH = ARCHITECTURES['x86_64']

# In QEMU's place: a program that prints a word of ours and one of a patch's.
BUILD_FILE = f'''
rule c_COMPILER
  command = cc -MD -o $out -c $in
rule c_LINKER
  command = cc -o $out $in
build main.o: c_COMPILER ../src/hw/main.c | ../src/upstream.h
build {qemu.program_name(ARCH)}: c_LINKER main.o
build model: c_LINKER main.o
'''
EDITABLE = {
    'hw/main.c': '#include <stdio.h>\n#include "../upstream.h"\n'
                 'int main(void) { printf("old %s", WORD); }\n',
    'qemu-patches/1.patch': '--- a/upstream.h\n+++ b/upstream.h\n@@ -1 +1 @@\n'
                            '-#define WORD ""\n+#define WORD "old"\n',
}


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    files = {**EDITABLE, 'pristine/upstream.h': '#define WORD ""\n',
             'pristine/versions': '', 'pristine/build.ninja': BUILD_FILE,
             'pristine/configure': '#!/bin/sh\ncp ../src/build.ninja .\n'}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / 'pristine/configure').chmod(0o755)

    monkeypatch.setenv('PERFVM_CACHE_DIR', str(tmp_path / 'cache'))
    monkeypatch.setenv('ASAN_OPTIONS', 'detect_leaks=0')
    for module, name, value in [
            (cache, 'CHECKOUT', tmp_path), (qemu_source, 'CHECKOUT', tmp_path),
            (qemu_source, 'PATCHES', tmp_path / 'qemu-patches'),
            (qemu_source, 'pristine', lambda: tmp_path / 'pristine'),
            (qemu, 'build_tools', lambda: tmp_path),
            (qemu, 'UPSTREAM_PLUGINS', ()), (qemu, 'MODEL', 'model'),
            (sanitized, 'ARCHITECTURES', {ARCH.name: ARCH})]:
        monkeypatch.setattr(module, name, value)
    return tmp_path


@pytest.mark.parametrize('name, edited_output', [
    ('hw/main.c', 'new old'), ('qemu-patches/1.patch', 'old new')])
@pytest.mark.parametrize('build', [qemu, sanitized], ids=['plain', 'asan'])
def test_an_edit_while_the_build_waits_is_not_kept_under_the_old_key(
        checkout, monkeypatch, build, name, edited_output):
    def output():
        return subprocess.check_output([build.emulator(ARCH)], text=True)

    def edit():
        (checkout / name).write_text(EDITABLE[name].replace('old', 'new'))

    def edit_instead_of_waiting(lock):
        edit()
        return contextlib.nullcontext()

    with monkeypatch.context() as patch:
        patch.setattr(cache, 'lock', edit_instead_of_waiting)
        build.emulator(ARCH)
    (checkout / name).write_text(EDITABLE[name])
    assert output() == 'old old'
    edit()
    assert output() == edited_output
