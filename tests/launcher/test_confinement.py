# SPDX-License-Identifier: GPL-2.0-or-later
"""Nothing that a guest does or leaves behind reaches beyond its shares."""

import json
import os
import re
import shlex
import stat
import subprocess
from pathlib import Path

import pytest

from harness import CHECKOUT, perfvm
from harness.processes import qemu_of
from provision import cache

STAT = 'stat', '--model=off'
STORED = CHECKOUT / 'tests/states/stat-1.json'


def shell(script, *options, **keywords):
    return perfvm('run', *options, '--', 'sh', '-c', script, **keywords)


def succeeding(commands, *options, **keywords):
    """Those of the commands that succeed in one guest."""
    script = ''.join(f'({text}) 2>/dev/null && echo {shlex.quote(text)}\n'
                     for text in commands)
    return shell(f'{script}true', *options, check=True,
                 **keywords).stdout.splitlines()


@pytest.fixture
def outside(tmp_path, in_empty_directory):
    """A directory beside the share, which must stay as it is."""
    for name in 'share', 'outside':
        (tmp_path / name).mkdir()
    (tmp_path / 'outside/file').write_text('precious')
    os.chdir('share')
    yield tmp_path / 'outside'
    assert {path.name: path.read_text() for path in
            (tmp_path / 'outside').iterdir()} == {'file': 'precious'}


@pytest.mark.parametrize('command', ['ln -s {}/file out', 'mkfifo out'])
def test_a_result_replaces_what_the_command_left(outside, command):
    perfvm(*STAT, '-o', 'out', *command.format(outside).split(), check=True)
    assert json.loads(Path('out').read_text())['status'] == 0


def test_a_directory_that_became_a_link_takes_no_result(outside):
    os.mkdir('out')
    result = perfvm(*STAT, '-o', 'out/file', 'sh', '-c',
                    f'rmdir out; ln -s {outside} out')
    assert result.returncode == 125
    assert 'cannot write out/file' in result.stderr


def test_a_directory_that_was_made_anew_takes_the_result():
    os.mkdir('out')
    perfvm(*STAT, '-o', 'out/r', 'sh', '-c', 'rmdir out; mkdir out',
           check=True)
    assert os.listdir('out') == ['r']


def test_a_suite_reads_no_input_through_a_guests_link(outside):
    Path('input').write_text('harmless')
    Path('suite').write_text(f"""
        [plant]
        command = ln -sf {outside}/file input
        [read]
        command = sh -c 'cat >copy'
        input = input""")
    result = perfvm(*STAT, '--suite=suite')
    assert result.returncode == 125 and 'cannot read input' in result.stderr
    assert not os.path.exists('copy')


def test_what_an_earlier_run_left_leads_nowhere(outside):
    Path('mine').symlink_to(outside / 'file')
    Path('result').write_bytes(STORED.read_bytes())
    shell(f"""ln -s {outside}/file flamegraph.svg; ln -s {outside}/file file
              ln -s {outside} folder; mkfifo fifo; mv mine moved
              ln -s result inside""", check=True)
    for arguments in [
            ('export', 'file'), ('export', 'moved'), ('export', 'fifo'),
            ('export', 'folder'), ('export', 'result', '-o', 'folder/new'),
            ('compare', 'result', 'file'), ('flamegraph', '-i', 'file'),
            ('report', '-i', 'folder/file'), ('stat', '--suite=file'),
            ('run', '--share=folder', 'true'),
            ('run', '--root=folder', 'true'),
            ('run', '--kernel=file', 'true'),
            ('run', '--schedule-log=folder/log', 'true')]:
        result = perfvm(*arguments)
        assert result.returncode == 125, arguments
        assert 'that a guest made' in result.stderr, arguments
    perfvm('flamegraph', 'inside', check=True)
    assert not os.path.islink('flamegraph.svg')


def test_no_privileged_file_is_left():
    Path('old').write_text('old')
    Path('old').chmod(0o6755)
    assert succeeding(['mknod char c 1 3', 'mknod block b 7 0', 'ln old two',
                       'echo x >new; chmod 6755 new', 'echo x >>old']) == [
        'echo x >new; chmod 6755 new', 'echo x >>old']
    assert {name: os.stat(name).st_mode for name in os.listdir()} == {
        'old': stat.S_IFREG | 0o755, 'new': stat.S_IFREG | 0o755}


def test_no_capability_is_left():
    Path('file').touch()
    result = perfvm(
        'run', '--root=host', '/usr/bin/python3', '-Sc', 'import os\n'
        'os.setxattr("file", "user.note", b"kept")\n'
        'os.setxattr("file", "security.capability",'
        ' b"\\0\\0\\0\\2" + 16 * b"1")')
    assert 'Operation not supported' in result.stderr
    assert os.listxattr('file') == ['user.note']


CHANGES = ['echo x >{}/file', 'echo x >{}/new', 'rm {}/file', 'mv {}/file out',
           'ln {}/file out', 'chmod 0 {}/file', 'mv {} moved']


def test_a_read_only_share_stays_so_once_it_is_unmounted():
    Path('above/sub').mkdir(parents=True)
    Path('above/sub/file').write_text('precious')
    assert succeeding(
        ['umount above/sub', *(text.format('above/sub') for text in CHANGES),
         'mv above moved', 'test -s above/sub/file', 'touch above/free'],
        '--share=above/sub:ro') == [
            'umount above/sub', 'test -s above/sub/file', 'touch above/free']


def test_a_read_only_share_stays_so_once_it_is_remounted():
    assert succeeding(['mount -o remount,rw $PWD', 'touch new'],
                      '--share=.:ro') == ['mount -o remount,rw $PWD']


def test_a_share_inside_another_keeps_its_name():
    """Or the next seed or benchmark would get what the name then leads to."""
    os.mkdir('sub')
    assert succeeding(['umount sub', 'rmdir sub', 'mv sub moved'],
                      '--share=sub') == ['umount sub']


def test_the_cache_cannot_be_changed(tmp_path):
    Path('home').mkdir()
    Path('home/link').symlink_to(cache.root())
    inner = f'{cache.root()}/locks'
    changes = [f'touch {cache.root()}/new', f'touch {inner}/new']
    assert succeeding(
        [*changes, 'rm home/link', 'mv home moved', f'test -d {inner}'],
        f'--share={cache.root().parent}', f'--share={inner}',
        env={**os.environ, 'PERFVM_CACHE_DIR': f'{tmp_path}/home/link'}) == [
            f'test -d {inner}']


def test_the_hosts_proc_and_sys_are_empty():
    assert shell('ls -A /host/proc /host/sys; cat /host/proc/self/maps',
                 '--share=/:/host:ro').stdout.split() == ['/host/proc:',
                                                          '/host/sys:']


def test_qemu_is_hardened_and_confined(spawn):
    launcher = spawn('run', 'sh', '-c', 'echo; read line')
    launcher.stdout.readline()
    qemu = Path(f'/proc/{qemu_of(launcher)}')
    assert re.search(r'^NoNewPrivs:\s1\nSeccomp:\s2$',
                     (qemu / 'status').read_text(), re.M)
    facts = subprocess.run(['readelf', '-dW', '--dyn-syms', qemu / 'exe'],
                           capture_output=True, text=True).stdout
    for sign in '__stack_chk_fail', '__memcpy_chk', 'BIND_NOW', 'PIE':
        assert sign in facts


def test_a_result_holds_no_value_of_a_variable():
    for name, token in ('one', 'secret-1'), ('two', 'secret-2'):
        perfvm(*STAT, '-o', name, f'--env=TOKEN={token}', 'true', check=True)
        assert 'secret' not in Path(name).read_text()
    assert 'differs: env was' in perfvm('compare', 'one', 'two').stdout

    # The first releases stored them, and must agree and not show them.
    old = json.loads(Path('one').read_text())
    old['setup']['env'] = 'TOKEN=secret-1'
    Path('old').write_text(json.dumps(old))
    assert 'differs' not in perfvm('compare', 'old', 'one', check=True).stdout
    assert 'secret' not in perfvm('compare', 'old', 'two', check=True).stdout
