# SPDX-License-Identifier: GPL-2.0-or-later
"""An installed perfvm, and the commands that look after the set-up."""

import itertools
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import CHECKOUT, perfvm
from harness.launcher import TIMEOUT


def run(*command, **keywords):
    result = subprocess.run(command, capture_output=True, text=True,
                            stdin=subprocess.DEVNULL, timeout=TIMEOUT,
                            **keywords)
    assert result.returncode == 0, result
    return result


@pytest.fixture(scope='module')
def clone(tmp_path_factory):
    """Of what is in the checkout now, committed or not."""
    origin = tmp_path_factory.mktemp('origin')
    shutil.copytree(CHECKOUT, origin, dirs_exist_ok=True,
                    ignore=shutil.ignore_patterns('.git'))
    for words in ['init'], ['add', '.'], ['commit', '--message=All']:
        run('git', '-c', 'user.name=test', '-c', 'user.email=test@invalid',
            *words, cwd=origin)
    path = tmp_path_factory.mktemp('clone')
    run('git', 'clone', f'file://{origin}', path)
    return path


@pytest.fixture(scope='module')
def installed(clone, tmp_path_factory):
    """The package's files, with the source that it was built from gone."""
    directory = tmp_path_factory.mktemp('package')
    source = shutil.copytree(clone, directory / 'source')
    run(source / 'scripts/build-deb', directory)
    shutil.rmtree(source)
    package, = directory.glob('perfvm_*.deb')
    run('apt-get', '--simulate', 'install', package)
    run('dpkg-deb', '--extract', package, directory / 'root')
    return directory / 'root/usr'


def counts_instructions(program):
    errors = run(program, 'stat', '--model', 'off', 'true').stderr
    return bool(re.search(r'^instructions +[1-9]', errors, re.M))


def test_a_fresh_clone_works(clone):
    build = run('sh', '-c',
                'checkout=$0; . "$0/provision/build-directory.sh"; '
                'printf %s "$build"', clone.resolve()).stdout
    try:
        assert counts_instructions(clone / 'perfvm')
    finally:
        shutil.rmtree(build)


def test_the_package_works_and_has_names_of_its_own(installed):
    assert counts_instructions(installed / 'bin/perfvm')
    assert re.fullmatch(r'perfvm \d+\.\d+\.\d+\n',
                        run(installed / 'bin/perfvm', '--version').stdout)
    assert [path for path in installed.rglob('*') if path.is_file() and
            'perfvm' not in str(path.relative_to(installed))] == []
    assert (installed / 'share/man/man1/perfvm.1.gz').exists()


@pytest.mark.parametrize('line, expected', [
    ('c', 'clean compare compare-change ctl'),
    ('stat --out', '--output'),
    ('run --arch a', 'aarch64'), ('compare --th', '--threshold'),
    ('run -- ls --', '')])
def test_completion(installed, line, expected):
    script = '''. "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
                _perfvm "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"'''
    assert run('bash', '-c', script,
               installed / 'share/bash-completion/completions/perfvm',
               installed / 'bin/perfvm', *line.split()).stdout == (
                   f'{expected}\n')


def test_the_man_page_has_every_command():
    page = (CHECKOUT / 'packaging/perfvm.1').read_text()
    commands = re.findall(r'^  perfvm (\w\S*)', perfvm('--help').stdout, re.M)
    assert len(commands) == 12
    assert set(commands) <= set(re.findall(r'[\w-]+',
                                           page.replace('\\-', '-')))


def test_doctor(tmp_path):
    assert 'x86_64: boots, and counts' in perfvm(
        'doctor', '--arch', 'x86_64', check=True).stdout
    (tmp_path / 'file').touch()
    result = subprocess.run(
        [CHECKOUT / 'provision/run-command', 'doctor'], capture_output=True,
        text=True, env={**os.environ, 'PERFVM_CACHE_DIR': 'file/cache'})
    assert result.returncode == 1
    assert re.search('FAILED +cache: .*PERFVM_CACHE_DIR', result.stdout)


def test_launcher_and_scripts_agree_on_the_cache(tmp_path):
    Path('main.c').write_text(
        '#include <stdio.h>\n#include "util/cache.h"\n'
        'int main(void) { fputs(cache_path(NULL), stdout); }')
    run('gcc', f'-I{CHECKOUT}/launcher', f'-I{CHECKOUT}',
        '-DPERFVM_CHECKOUT=""', '-DPERFVM_DATA_FROM_BINDIR=""', 'main.c',
        CHECKOUT / 'launcher/util/cache.c', CHECKOUT / 'launcher/util/paths.c',
        *run('pkgconf', '--cflags', '--libs', 'glib-2.0').stdout.split())
    names = 'PERFVM_CACHE_DIR', 'XDG_CACHE_HOME', 'HOME'
    for values in itertools.product([None, '', '/a b'], repeat=len(names)):
        env = {name: value and f'{value}/{name}'
               for name, value in zip(names, values) if value is not None}
        assert run(tmp_path / 'a.out', env=env).stdout == run(
            CHECKOUT / 'provision/cache-directory', env=env).stdout


def test_clean_removes_ours_alone(installed, tmp_path):
    ours = ['snapshots/x86_64-' + 32 * 'a', 'qemu-x86_64/' + 16 * 'b']
    theirs = ['notes/a', 'build-x86_64/program', 'launcher/main.c']
    for name in ours + theirs:
        (tmp_path / name).mkdir(parents=True)

    def left_after(*options):
        run(installed / 'bin/perfvm', 'clean', *options,
            env={**os.environ, 'PERFVM_CACHE_DIR': str(tmp_path)})
        return [name for name in ours + theirs if (tmp_path / name).exists()]

    assert left_after('--dry-run') == ours + theirs
    assert left_after('--snapshots') == ours[1:] + theirs
    assert left_after() == theirs


def test_numpy_imports_and_nothing_is_compiled():
    result = perfvm('run', '--package', 'python3-numpy', '--', 'python3', '-v',
                    '-c', 'import json, numpy, sys; '
                    'sys.exit(int(numpy.linalg.det(3 * numpy.eye(2)) + 0.5))')
    assert result.returncode == 9, result.stderr[-2000:]
    loaded = re.findall(r"^# code object from '?(/usr/[^']*?)'?$",
                        result.stderr, re.M)
    assert len(loaded) > 50
    assert [path for path in loaded if not path.endswith('.pyc')] == []
