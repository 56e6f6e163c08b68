# SPDX-License-Identifier: GPL-2.0-or-later
"""Set-up, in a copy of the checkout and cache, as an ordinary user."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import CHECKOUT, provision
from harness.launcher import TIMEOUT
from provision import cache, toolchain
from provision.architectures import ARCHITECTURES

NOBODY = 65534
BUILDING_INIT = "building the guest's init"


def link_or_copy(source, destination):
    try:
        os.link(source, destination)
    except OSError:
        shutil.copy2(source, destination)


def unfinished_entries(directory, names):
    """Those that another test is making or removing just now."""
    if Path(directory).parent != cache.root():
        return []
    return [name for name in names if name.startswith('.')]


class Home:
    """A user who has all downloads, no launcher yet, and no mirror."""

    def __init__(self, path):
        self.path = path
        self.cache = path / '.cache/perfvm'
        self.checkout = path / 'check out'
        self.work = path / 'work'
        self.work.mkdir()
        shutil.copytree(CHECKOUT, self.checkout,
                        ignore=shutil.ignore_patterns('.git', '__pycache__'))
        toolchain.sysroot(ARCHITECTURES['x86_64'])
        for name in ('qemu-source', 'qemu-x86_64', 'firmware-x86_64',
                     'kernel-x86_64', 'kernel-image-x86_64', 'root-x86_64',
                     'sysroot-x86_64'):
            shutil.copytree(cache.root() / name, self.cache / name,
                            symlinks=True, copy_function=link_or_copy,
                            ignore=unfinished_entries)
        self.identity = {}
        if os.geteuid() == 0:
            self.identity = dict(user=NOBODY, group=NOBODY, extra_groups=[])
            for directory, _, _ in os.walk(path):
                os.chown(directory, NOBODY, NOBODY)

    def start(self, *arguments, variables={}, **keywords):
        environment = {'PATH': '/usr/bin:/bin', 'HOME': str(self.path),
                       'PERFVM_MIRROR': f'file:{self.path}/no-mirror',
                       **variables}
        return subprocess.Popen(
            [self.checkout / 'perfvm', *arguments], env=environment, text=True,
            cwd=self.work, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            start_new_session=True, **self.identity, **keywords)

    def run(self, *arguments, **keywords):
        process = self.start(*arguments, **keywords)
        outputs = process.communicate(timeout=TIMEOUT)
        return process.returncode, *outputs


@pytest.fixture(scope='module')
def shared_home():
    provision('x86_64')
    with tempfile.TemporaryDirectory(prefix='perfvm-') as path:
        yield Home(Path(path))


@pytest.fixture
def cold_home(shared_home):
    for name in 'launcher', 'init-x86_64':
        shutil.rmtree(shared_home.cache / name, ignore_errors=True)
    return shared_home


@pytest.fixture
def warm_home(shared_home):
    status, _, errors = shared_home.run('shell', '--dry-run')
    assert status == 0, errors
    return shared_home


@pytest.mark.parametrize('release', [
    'ID=fedora\nVERSION_ID=42\nPRETTY_NAME="Other OS"\n',
    'ID=debian\nVERSION_ID="11"\nPRETTY_NAME="Other OS"\n'], ids=['42', '11'])
def test_unsupported_host(cold_home, release):
    path = cold_home.path / 'os-release'
    path.write_text(release)
    status, output, errors = cold_home.run(
        'shell', variables={'PERFVM_OS_RELEASE': str(path)})
    assert (status, output) == (125, '')
    assert 'Other OS, and set-up needs Debian 12 or later' in errors
    assert 'container' in errors


def test_interrupted_and_then_twice_at_once(cold_home):
    for step in 'building the launcher', BUILDING_INIT:
        with cold_home.start('shell', '--dry-run') as process:
            assert any(step in line for line in process.stderr)
            os.killpg(process.pid, signal.SIGKILL)
    shutil.rmtree(cold_home.cache / 'launcher')
    for entry in cold_home.cache.glob('init-x86_64/[!.]*'):
        shutil.rmtree(entry)
    pair = [cold_home.start('shell', '--dry-run') for _ in range(2)]
    outputs, errors = zip(*(process.communicate(timeout=TIMEOUT)
                            for process in pair))
    assert [process.returncode for process in pair] == [0, 0], errors
    assert outputs[0] == outputs[1] != ''
    assert ''.join(errors).count('building the launcher') == 1
    assert ''.join(errors).count(BUILDING_INIT) == 1


def test_locked_down_runner(warm_home):
    """No root, no network, no terminal, and standard input closed."""
    script = '''set -e; cat; touch owned; chown 0:0 owned
                perf record -q -e cpu-clock -a -o perf.data -- sleep 0.2
                perf report --stdio --sort dso'''
    status, output, errors = warm_home.run('run', 'sh', '-c', script,
                                           preexec_fn=lambda: os.close(0))
    assert (status, errors) == (0, '')
    assert '[kernel.kallsyms]' in output
    for name in 'perf.data', 'owned':
        owner = (warm_home.work / name).stat().st_uid
        assert owner == warm_home.work.stat().st_uid != 0


@pytest.mark.parametrize('kept', [0.5, 1], ids=['cut', 'overwritten'])
def test_a_damaged_file_of_the_cache_is_made_anew(warm_home, kept):
    def damage(path):
        whole = path.read_bytes()
        path.write_bytes(bytes(int(len(whole) * kept)))
        return whole

    files = shlex.split(warm_home.run('shell', '--dry-run')[1])
    initramfs = Path(files[files.index('-initrd') + 1])
    whole = damage(initramfs)
    damage(*warm_home.cache.glob('launcher/*/perfvm'))
    status, _, errors = warm_home.run('run', 'true')
    assert (status, errors) == (
        0, f'perfvm: {initramfs.parent} is damaged, and is made anew\n')
    assert initramfs.read_bytes() == whole


def test_a_cut_root_that_cannot_be_made_anew_is_named(warm_home):
    files = warm_home.run('shell', '--dry-run')[1]
    image = Path(re.search(r'filename=(\S+/root.img)', files)[1])
    saved = shutil.copytree(image.parent, warm_home.path / 'saved',
                            copy_function=link_or_copy)
    image.unlink()
    image.write_bytes(b'cut')
    try:
        status, _, errors = warm_home.run('run', 'true')
    finally:
        shutil.rmtree(image.parent, ignore_errors=True)
        saved.rename(image.parent)
    assert status == 125 and f'{image.parent} is damaged' in errors


def test_download_without_a_mirror(warm_home):
    status, output, errors = warm_home.run('shell', '--package', 'hello')
    assert (status, output) == (125, '')
    assert 'cannot read Debian' in errors and 'PERFVM_MIRROR' in errors


def test_editing_init_rebuilds_nothing_else(warm_home):
    with (warm_home.checkout / 'guest/init.c').open('a') as source:
        source.write('\n')
    status, _, errors = warm_home.run('shell', '--dry-run')
    assert (status, errors) == (0, f'perfvm: {BUILDING_INIT} for x86_64\n')


def test_missing_packages_are_named_and_installed_with_sudo(shared_home):
    mocks = shared_home.path / 'mocks'
    mocks.mkdir()
    for name, script in {
        'dpkg-query': 'case "$*" in *" bison") ;; *) echo installed;; esac',
        'sudo': 'echo "sudo $*"',
    }.items():
        (mocks / name).write_text(f'#!/bin/sh\n{script}\n')
        (mocks / name).chmod(0o755)
    result = subprocess.run(
        [shared_home.checkout / 'scripts/install-packages', 'run'], text=True,
        env={'PATH': f'{mocks}:/usr/bin:/bin'}, capture_output=True,
        check=True, **shared_home.identity)
    first, *commands = result.stderr.splitlines()
    assert result.stdout == ''
    assert first == 'perfvm: installing with sudo: bison'
    assert all(command.startswith('sudo ') for command in commands)
    assert commands[-1].endswith('install -y --no-install-recommends bison')


@pytest.mark.parametrize('added', ['guest/added.h', 'data/added'])
def test_set_up_runs_only_when_something_has_changed(warm_home, added):
    trap = {'PYTHONHOME': '/no-python-can-start'}
    assert warm_home.run('run', 'echo', 'warm', variables=trap) == (
        0, 'warm\n', '')
    (warm_home.checkout / added).touch()
    status, _, errors = warm_home.run('run', 'true', variables=trap)
    (warm_home.checkout / added).unlink()
    assert status == 125 and 'set-up failed' in errors
