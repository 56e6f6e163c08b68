# SPDX-License-Identifier: GPL-2.0-or-later
"""A count belongs to the file that was mapped, and has its name from it."""

import collections
import lzma
import os
import platform
import random
import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

from harness import CHECKOUT, compile_program
from harness.launcher_fixtures import in_empty_directory  # noqa: F401
from harness.stat_results import chains, functions, stat
from provision import toolchain
from provision.architectures import ARCHITECTURES

on_x86 = pytest.mark.skipif(platform.machine() != 'x86_64',
                            reason="it uses the host's tools or root")


def sh(script):
    subprocess.run(['sh', '-ec', script], check=True)


def by_file(result, name):
    return {row['file']: row['instructions'] for row in result['functions']
            if row['name'] == name}


@pytest.mark.parametrize('options', [(), ('--smp=3', '--repeatable=off')])
def test_files_that_share_an_address_or_a_name(options):
    for name in 'first', 'second':
        compile_program('x86_64', 'reused-code.c', f'{name}.so', '-shared',
                        '-fPIC', f'-DPLUGIN={name}')
    compile_program('x86_64', 'reused-code.c', 'host')
    _, result = stat(*options, 'sh', '-c', '''
        ./host ./first.so first 1 ./second.so second 2 &
        for name in first second; do
            cp $name.so /tmp/x.so; ./host /tmp/x.so $name 4; rm /tmp/x.so
        done; wait''', check=True)
    functions(result)
    first, second = by_file(result, 'first'), by_file(result, 'second')
    unit = first['first.so']
    assert first == {'first.so': unit, 'x.so': 4 * unit}
    assert second == {'second.so': 2 * unit, 'x.so': 4 * unit}


def test_a_large_program_that_is_overwritten_at_once_keeps_its_names():
    for name in 'first', 'second':
        compile_program('x86_64', 'regression.c', name, '-DEXTRA=0',
                        f'-Dby_value={name}')
        os.truncate(name, 20 << 20)
    _, result = stat('--smp=2', '--model=off', 'sh', '-c',
                     'cp first p; ./p; cp second p; ./p; : >p', check=True)
    assert by_file(result, 'first') == by_file(result, 'second') != {}


@on_x86
def test_patched_and_generated_code():
    compile_program('x86_64', 'reused-code.c', 'host')
    _, result = stat('./host', check=True)
    assert by_file(result, 'patched') == {'host': 2 * 2000 + 2 * 3000 + 2 * 2}
    assert by_file(result, 'made at run time') == {'[jit]': 2 * 3000 + 2}
    assert ('main', 'made at run time') in [chain[-2:] for chain in chains()]


@on_x86
def test_wherever_the_debug_data_is():
    compile_program('x86_64', 'regression.c', 'whole', '-DEXTRA=0',
                    '-Wl,--build-id')
    compile_program('x86_64', 'regression.c', 'plain', '-DEXTRA=0',
                    '-Wl,--build-id=none')
    sh('''mkdir .debug
        objcopy --compress-debug-sections whole compressed
        objcopy --only-keep-debug whole .debug/linked.debug
        objcopy -S --add-gnu-debuglink=.debug/linked.debug whole linked
        for name in no-id stale; do
            objcopy --only-keep-debug plain $name.debug
            objcopy -S --add-gnu-debuglink=$name.debug plain $name
        done
        echo >>stale.debug
        objcopy -S whole by-id
        objcopy -g --only-keep-debug whole symbols''')
    Path('symbols.xz').write_bytes(lzma.compress(Path('symbols').read_bytes()))
    sh('objcopy -S --add-section .gnu_debugdata=symbols.xz plain mini; '
       'objcopy -S --add-section .gnu_debugdata=symbols.xz whole mini')
    identity = subprocess.check_output(['readelf', '-n', 'whole'], text=True
                                       ).split('Build ID: ')[1].split()[0]
    by_id = Path(f'ids/.build-id/{identity[:2]}/{identity[2:]}.debug')
    by_id.parent.mkdir(parents=True)
    shutil.copy('.debug/linked.debug', by_id)
    _, result = stat('sh', '-c', '''
        for name in whole compressed linked no-id stale mini; do ./$name; done
        mount --bind ids /usr/lib/debug; ./by-id''', check=True)
    counts = by_file(result, 'by_value')
    assert counts == dict.fromkeys(
        ['whole', 'compressed', 'linked', 'no-id', 'mini', 'by-id'],
        counts['whole'])
    rows = (row.split() for row in result['profile']['lines'].split(';')[:-1])
    assert {result['functions'][int(row[0]) - 1]['file'] for row in rows
            if row[2] != '0'} == counts.keys() - {'mini'}
    assert by_file(result, 'msort_with_tmp').keys() == {'libc.so.6'}


def lines_by_file(result):
    """With the name of what is inlined there."""
    found = collections.defaultdict(set)
    names = ['', *result['profile']['names']]
    for row in result['profile']['lines'].split(';')[:-1]:
        function, source, line, inlined, cost = map(int, row.split()[:5])
        if names[source] == './p.c':
            found[result['functions'][function - 1]['file']].add(
                (line, names[inlined], cost))
    return found


@on_x86
def test_each_form_of_debug_data_gives_the_same_lines():
    shutil.copy(CHECKOUT / 'tests/guest/blamed.c', 'p.c')
    sh('''mkdir bin; gcc -O2 -g p.c -o bin/plain; cd bin
        objcopy --compress-debug-sections=zstd plain zstd
        cp plain dwz; cp plain twin; dwz -r -m common dwz twin
        cp plain lost; cp plain twin; dwz -r -m gone lost twin; rm gone; cd ..
        gcc -O2 -g -gsplit-dwarf p.c -o bin/split''')
    run, result = stat('--model=off', 'sh', '-c', 'for name in plain zstd dwz '
                       'split lost; do bin/$name; done', check=True)
    found = lines_by_file(result)
    assert any(inlined == 'mix' for _, inlined, _ in found['plain'])
    assert found == dict.fromkeys(['plain', 'zstd', 'dwz', 'split'],
                                  found['plain'])
    assert result['unread_debug_data'].keys() == {'lost'}
    assert b'debug data of lost: the file that dwz' in run.stderr


@on_x86
def test_a_32_bit_programs_debug_link():
    compile_program('x86_64', 'calls-32.c', 'program', '-DON_x86_64',
                    '--target=i386-linux-gnu', '-nostdlib', '-static')
    sh('''objcopy --only-keep-debug program names
        objcopy -S --add-gnu-debuglink=names program''')
    counts = functions(stat('./program', check=True)[1])
    # The kernel's rows have no instructions in user mode.
    assert {name for name in counts if counts[name]} == {'_start', 'burn'}


@on_x86
def test_code_keeps_its_name_wherever_it_is_put():
    compile_program('x86_64', 'moved-code.c', 'program')
    counts = functions(stat('./program', check=True)[1])
    once = 2 * 1000 + 3
    assert [counts[name] for name in ('wanderer', 'in shared memory')] == [
        4 * once, once]


def test_damaged_files_only_lose_names():
    # With this host's paths in the file, the seed would not fix the damage.
    folders = CHECKOUT, Path.cwd(), toolchain.sysroot(ARCHITECTURES['x86_64'])
    program = compile_program(
        'x86_64', 'regression.c', 'whole', '-DEXTRA=0',
        *(f'-ffile-prefix-map={folder}=.' for folder in folders)).read_bytes()
    generator = random.Random(1)
    start = program.index(b'clang version')
    for number in range(12):
        damaged = bytearray(program)
        for _ in range(40):
            damaged[generator.randrange(start, len(program))] = (
                generator.choice([0, 255, generator.randrange(256)]))
        Path(f'bad{number}').write_bytes(damaged)
        os.chmod(f'bad{number}', 0o755)
    _, result = stat('--model=off', 'sh', '-c',
                     'for name in whole bad*; do ./$name; done', check=True)
    assert functions(result)
    assert len({sum(row['instructions'] for row in result['functions']
                    if row['file'] == name)
                for name in ('whole', *(f'bad{n}' for n in range(12)))}) == 1


@on_x86
def test_a_stub_section_that_lies_over_functions_is_not_believed():
    program = compile_program('x86_64', 'regression.c', 'whole',
                              '-DEXTRA=0').read_bytes()
    sections = subprocess.check_output(['readelf', '-SW', 'whole'], text=True)
    table, = struct.unpack_from('<Q', program, 0x28)
    plt, text = (
        table + 64 * int(re.search(rf'(\d+)] \.{name} ', sections)[1])
        for name in ('plt', 'text'))
    start, offset, size = struct.unpack_from('<3Q', program, text + 16)
    for name, shift in ('before', -16), ('within', 16):
        damaged = bytearray(program)
        struct.pack_into('<3Q', damaged, plt + 16, start + shift, offset, size)
        Path(name).write_bytes(damaged)
        os.chmod(name, 0o755)
    _, result = stat('--model=off', 'sh', '-c', './whole; ./before; ./within',
                     check=True)
    counts = by_file(result, 'by_value')
    assert counts == dict.fromkeys(['whole', 'before', 'within'],
                                   counts['whole'])


@on_x86
def test_the_hosts_root_has_the_users_path_and_parent():
    for name in 'bin', 'work':
        os.mkdir(name)
    Path('input').write_text('from above\n')
    shutil.copy('/usr/bin/cat', 'bin/my-cat')
    run, result = stat('--root=host', 'my-cat', '../input', cwd='work', env={
        **os.environ, 'PATH': f'{os.getcwd()}/bin:{os.environ["PATH"]}'},
        check=True)
    assert run.stdout == b'from above\n' and result['command'][0] == 'my-cat'
    assert b"the C library was --root's libc.so.6 (Debian GLIBC" in run.stderr
    # Valgrind's package brings the C library's debug files.
    assert any(name.endswith('/rtld.c') for name in result['profile']['names'])
