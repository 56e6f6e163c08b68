# SPDX-License-Identifier: GPL-2.0-or-later
"""The user's own program: roots, shares, users and the network."""

import filecmp
import functools
import http.server
import os
import platform
import subprocess
import threading

import pytest

from harness import compile_program, perfvm
from harness.perf import FREESTANDING
from provision import root

STRAIGHT = '-Wl,-e,straight', '-DN=1000'


def shell(script, *options, **keywords):
    return perfvm('run', *options, '--', 'sh', '-c', script, **keywords)


def test_the_hosts_programs_run_on_a_layer_that_is_thrown_away(tmp_path):
    scratch = f'/etc/perfvm-test-{os.getpid()}'
    result = shell(
        f'''set -e; echo new >{scratch}; cat {scratch}; echo kept >here
            perf stat -x, -e instructions:u /usr/bin/python3 -SV''',
        '--root', 'host', '--arch', platform.machine(), check=True)
    assert result.stdout == f'new\nPython {platform.python_version()}\n'
    assert int(result.stderr.split(',')[0]) > 100_000
    assert not os.path.exists(scratch)
    assert (tmp_path / 'here').read_text() == 'kept\n'


@pytest.mark.parametrize('arch, kind', [('loongarch64', 'directory'),
                                        ('ppc64le', 'image')])
def test_a_root_of_one_program_has_perf_too(arch, kind, tmp_path):
    tree = tmp_path / 'my,root'
    (tree / 'bin').mkdir(parents=True)
    compile_program(arch, 'known-counts.S', tree / 'bin/straight',
                    *FREESTANDING, *STRAIGHT)
    if kind == 'image':
        root.make_image(tree, tmp_path / 'my,image')
    result = perfvm('run', '--arch', arch, '--share', '.:/extra', '--root',
                    tree if kind == 'directory' else 'my,image', '--', 'perf',
                    'stat', '-x,', '-e', 'instructions:u', 'straight',
                    check=True)
    assert result.stderr.startswith(f'{2 + 13 * 1000 + 4},')
    assert os.listdir(tree) == ['bin']


def test_an_image_with_no_file_system(tmp_path):
    (tmp_path / 'image').write_bytes(bytes(1 << 20))
    result = perfvm('run', '--root', 'image', 'true')
    assert result.returncode == 123
    assert 'no file system' in result.stderr.splitlines()[-1]


def test_shares_and_a_user(tmp_path):
    for name in 'work', 'in:put', 'output', 'same':
        (tmp_path / name).mkdir(0o700)
        (tmp_path / name / 'file').write_text(f'{name}\n')
    result = shell(
        f'''id -u; id -g; cat /data/in/file {tmp_path}/same/file
            echo changed >/data/in/file; mkdir /data/made; echo 1 >mine
            touch /etc/passwd2; echo to >/dev/stdout''',
        '--share', '../in:put:/data/in:ro', '--share', '../output:/data',
        '--share', '../same', '--user', '1234:56', cwd='work', check=True)
    assert result.stdout == '1234\n56\nin:put\nsame\nto\n'
    assert 'Read-only' in result.stderr and 'denied' in result.stderr
    assert (tmp_path / 'in:put/file').read_text() == 'in:put\n'
    for made in 'output/made', 'work/mine':
        assert (tmp_path / made).stat().st_uid == os.geteuid()


def test_a_guest_reaches_nothing_outside_its_shares(tmp_path):
    for name in 'work', 'kept':
        (tmp_path / name).mkdir()
        (tmp_path / name / 'link').symlink_to('../secret')
    (tmp_path / 'secret').write_text('secret')
    result = shell(
        f'''ln -s {tmp_path} up; mount -o remount,rw /kept
            for path in ../secret link up/secret /kept/link /kept/../secret; do
                cat $path; done 2>/dev/null
            for path in ../new link up/new /kept/new; do
                echo leak >$path; done''',
        '--share', '../kept:/kept:ro', cwd='work')
    assert result.stdout == ''
    assert (tmp_path / 'secret').read_text() == 'secret'
    assert sorted(os.listdir(tmp_path)) == ['kept', 'secret', 'work']
    assert os.listdir(tmp_path / 'kept') == ['link']


def test_there_is_a_network_only_on_request(tmp_path):
    (tmp_path / 'page').write_text('served\n')
    with http.server.HTTPServer(('127.0.0.1', 0), functools.partial(
            http.server.SimpleHTTPRequestHandler,
            directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        fetch = f'wget -q -O - http://10.0.2.2:{server.server_port}/page'
        try:
            assert shell(fetch, '--net', check=True).stdout == 'served\n'
            assert 'unreachable' in shell(fetch).stderr
        finally:
            server.shutdown()


@pytest.mark.parametrize('before', [(), ('perf', 'stat', '-e', 'cycles')])
def test_a_program_of_another_architecture(before):
    compile_program('aarch64', 'known-counts.S', 'program', *FREESTANDING,
                    *STRAIGHT)
    result = perfvm('run', '--', *before, './program')
    assert (result.returncode, result.stderr) == (
        126, 'perfvm: ./program is built for aarch64; use --arch aarch64\n')


def test_a_program_that_lacks_a_library_or_an_interpreter(tmp_path):
    compile_program('x86_64', 'regression.c', 'libgone.so', '-DEXTRA=0',
                    '-shared', '-fPIC')
    compile_program('x86_64', 'unsteady.c', 'program', '-L.', '-lgone')
    (tmp_path / 'script').write_text('#!/usr/bin/ruby\n')
    subprocess.run(['chmod', '+x', 'script'], check=True)
    for command, cause in [('./program', 'libgone.so'), ('./script', 'ruby'),
                           ('ruby', 'not found')]:
        result = perfvm('run', command)
        assert result.returncode == 127 and cause in result.stderr
        assert '--root host' in result.stderr.splitlines()[-1]


def test_the_same_files_give_the_same_image(tmp_path):
    for name, order in ('one', 'abc'), ('two', 'cba'):
        for file in order:
            (tmp_path / name / file).mkdir(parents=True)
            (tmp_path / name / file / file).write_text(file)
            os.utime(tmp_path / name / file / file, (ord(order[0]),) * 2)
        root.make_image(tmp_path / name, tmp_path / f'{name}.img')
    assert filecmp.cmp('one.img', 'two.img', shallow=False)
