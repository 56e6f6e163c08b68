# SPDX-License-Identifier: GPL-2.0-or-later
"""Set-up, in a copy of the checkout and cache, as an ordinary user."""

import json
import os
import pty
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
    'ID=ubuntu\nID_LIKE=debian\nVERSION_ID="22.04"\nPRETTY_NAME="Other OS"\n',
    'ID=debian\nVERSION_ID="11"\nPRETTY_NAME="Other OS"\n'],
    ids=['42', '22.04', '11'])
def test_unsupported_host(cold_home, release):
    path = cold_home.path / 'os-release'
    path.write_text(release)
    status, output, errors = cold_home.run(
        'shell', variables={'PERFVM_OS_RELEASE': str(path)})
    assert (status, output) == (125, '')
    assert 'Other OS, and set-up needs Debian 12 or later' in errors
    assert 'release archive' in errors


@pytest.mark.parametrize('release', [
    'ID=ubuntu\nID_LIKE=debian\nVERSION_ID="24.04"\n', 'ID=debian\n',
    'ID=linuxmint\nID_LIKE="ubuntu debian"\nVERSION_ID="22"\n'],
    ids=['ubuntu', 'testing', 'mint'])
def test_other_apt_hosts_are_taken(tmp_path, release):
    (tmp_path / 'os-release').write_text(release)
    assert subprocess.run(
        [CHECKOUT / 'provision/install-packages', 'run'],
        env={**os.environ, 'PERFVM_OS_RELEASE': tmp_path / 'os-release'}
    ).returncode == 0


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


@pytest.mark.parametrize('answer', [None, '', 'n'], ids=['pipe', 'yes', 'no'])
def test_packages_are_named_and_installed_with_sudo(shared_home, answer):
    mocks = Path(tempfile.mkdtemp(dir=shared_home.path))
    mocks.chmod(0o777)
    for name, script in {
        'dpkg-query': 'case "$*" in *" bison") ;; *) echo installed;; esac',
        'apt-get': 'printf "Inst %s\\n" "m4 (1 x)" "libc6 [1] (2 x)" '
                   '"bison (3 x [amd64])"',
        'sudo': 'echo "sudo $*"',
    }.items():
        (mocks / name).write_text(f'#!/bin/sh\n{script}\n')
        (mocks / name).chmod(0o755)
    ours, theirs = os.pipe() if answer is None else pty.openpty()
    if answer is not None:
        os.write(ours, f'{answer}\n'.encode())
    result = subprocess.run(
        [shared_home.checkout / 'provision/install-packages', 'run'],
        env={'PATH': f'{mocks}:/usr/bin:/bin', 'TMPDIR': mocks}, stderr=theirs,
        text=True, stdout=subprocess.PIPE, timeout=TIMEOUT,
        **shared_home.identity)
    os.write(theirs, b'the end\n')
    shown = ''
    while 'the end' not in shown:
        shown += os.read(ours, 4096).decode()
    os.close(ours)
    os.close(theirs)
    commands = next(mocks.glob('*.log')).read_text().splitlines()

    assert (result.returncode, result.stdout) == (answer == 'n', '')
    assert re.findall(r'apt will ([\w: ]*)', shown) == [
        'install: m4 bison', 'upgrade: libc6']
    assert ('go on?' in shown) == (answer is not None)
    assert 'apt-get' not in shown
    assert all(command.startswith('sudo ') for command in commands)
    assert commands[-1].endswith('update' if answer == 'n' else ' bison')


def test_a_result_records_versions_that_are_not_the_locks(warm_home):
    shutil.rmtree(warm_home.cache / 'parts')
    for entry in warm_home.cache.glob('firmware-x86_64/[!.]*'):
        (entry / 'unlocked').unlink(missing_ok=True)
        (entry / 'unlocked').write_text('seabios=99\n')
        cache.record_of(entry).unlink(missing_ok=True)
    status, _, errors = warm_home.run('stat', '-o', 'result.json', 'true')
    assert status == 0, errors
    result = json.loads((warm_home.work / 'result.json').read_text())
    assert 'seabios=99' in result['setup']['unlocked'].split()


@pytest.mark.parametrize('added', ['guest/added.h', 'data/added'])
def test_set_up_runs_only_when_something_has_changed(warm_home, added):
    trap = {'PYTHONHOME': '/no-python-can-start'}
    assert warm_home.run('run', 'echo', 'warm', variables=trap) == (
        0, 'warm\n', '')
    (warm_home.checkout / added).touch()
    status, _, errors = warm_home.run('run', 'true', variables=trap)
    (warm_home.checkout / added).unlink()
    assert status == 125 and 'set-up failed' in errors
