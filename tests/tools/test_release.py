# SPDX-License-Identifier: GPL-2.0-or-later
"""Release archives, as `nobody` in an empty root, and the action on one."""

import json
import os
import re
import shutil
import subprocess

import pytest

from harness import ARCHES, compile_program, perfvm
from harness.action import Repository, run_action
from harness.archives import build_archive, in_empty_root, unpack
from harness.launcher import TIMEOUT
from harness.perf import FREESTANDING
from harness.processes import wait_until


@pytest.fixture(scope='module')
def archives(tmp_path_factory):
    """Each is built when it is first needed, and unpacked over the others."""
    directory = tmp_path_factory.mktemp('archives')

    def get(arch):
        path = directory / f'{arch}.tar.zst'
        if not path.exists():
            unpack(build_archive(arch, directory), directory)
        return path

    yield get
    shutil.rmtree(directory)


@pytest.fixture
def top(archives):
    return archives('x86_64').with_name('perfvm')


@pytest.fixture
def work(tmp_path):
    for name in 'root', 'work':
        (tmp_path / name).mkdir()
    return tmp_path / 'work'


def succeeds(*arguments, **keywords):
    result = in_empty_root(*arguments, **keywords)
    assert result.returncode == 0, result.stderr
    return result


@pytest.mark.parametrize('arch', ARCHES)
def test_a_known_program_counts_exactly(archives, work, arch):
    top = archives(arch).with_name('perfvm')
    for laps in 1000, 3000:
        compile_program(arch, 'known-counts.S', work / str(laps),
                        *FREESTANDING, '-Wl,-e,straight', f'-DN={laps}')
    result = succeeds(top, work, 'run', '--arch', arch, '--', 'sh', '-c',
                      'for laps in 1000 3000; do '
                      'perf stat -x, -e instructions:u ./$laps; done')
    few, many = (int(row.split(',')[0]) for row in result.stderr.splitlines())
    assert many - few == 13 * 2000 and 13 * 1000 < few < 13 * 1000 + 10


def test_two_people_get_the_same_figures(top, work):
    compile_program('x86_64', 'regression.c', work / 'prog', '-DEXTRA=0')
    (work / 'suite').write_text('[größe]\ncommand = ./prog\n', 'utf-8-sig')
    stat = 'stat', '--suite', 'suite', '-o'
    succeeds(top, work, *stat, 'one.json')
    subprocess.run([top / 'perfvm', *stat, 'two.json'], cwd=work, check=True,
                   stdin=subprocess.DEVNULL, timeout=TIMEOUT,
                   env={'LANG': 'C.UTF-8', 'HOME': work.parent / 'root'})
    one, two = (json.loads((work / name).read_text())
                for name in ('one.json', 'two.json'))
    assert one == two
    assert one['benchmarks'][0]['name'] == 'größe'
    assert one['benchmarks'][0]['events']['instructions:k'] > 0

    for arguments, expected in [
            (('compare', 'one.json', 'two.json', '--threshold=0'), 'by 0%'),
            (('compare', 'one.json', 'two.json', '--format=html'), '<html'),
            (('export', 'one.json'), 'by_value'),
            (('flamegraph', 'one.json', '-o', 'graph.svg'), '')]:
        assert expected in succeeds(top, work, *arguments,
                                    place='/a:b;$ORIGIN').stdout
    assert 'by_value' in (work / 'graph.svg').read_text()


def test_a_recording_is_made_and_read(top, work):
    compile_program('x86_64', 'profile.c', work / 'prog')
    succeeds(top, work, 'run', 'perf', 'record', '-o', 'perf.data', '-e',
             'instructions:u', '-c', '100003', './prog', '400000')
    assert 'three_quarters' in succeeds(top, work, 'report').stdout


def test_a_shell_is_controlled(top, work):
    name = f'release-{os.getpid()}'
    options = dict(cwd=work, env={'HOME': work.parent / 'root'}, text=True,
                   stdout=subprocess.PIPE)
    with subprocess.Popen([top / 'perfvm', 'shell', '--name', name],
                          stdin=subprocess.PIPE, **options) as shell:
        print('echo ready', file=shell.stdin, flush=True)
        assert shell.stdout.readline() == 'ready\n'
        wait_until(lambda: name in perfvm('ctl').stdout)
        assert 'Instructions' in subprocess.run(
            [top / 'perfvm', 'ctl', name, 'totals'], **options).stdout
        shell.communicate('exit 7\n', timeout=TIMEOUT)
    assert shell.returncode == 7


@pytest.mark.parametrize('arguments, cause', [
    (('shell', '--package', 'hello'), '--package needs apt and Python'),
    (('shell', '--kernel', 'bundled'), 'building a kernel needs Python, make'),
    (('shell', '--kernel', '.'), 'building a kernel needs Python, make'),
    (('doctor',), 'doctor needs Python')])
def test_what_it_lacks_is_named(top, work, arguments, cause):
    result = in_empty_root(top, work, *arguments)
    assert result.returncode == 125 and cause in result.stderr


def test_a_missing_guest_and_one_of_another_build(top, work):
    copy = shutil.copytree(top, work.parent / 'copy', symlinks=True,
                           ignore=shutil.ignore_patterns('guests'))
    (copy / 'guests/x86_64').mkdir(parents=True)
    (copy / 'guests/x86_64/build').write_text('another\n')
    assert 'is from another build' in in_empty_root(copy, work, 'shell').stderr
    assert re.search('no ppc64le guest.*--arch x86_64', in_empty_root(
        copy, work, 'shell', '--arch', 'ppc64le').stderr)


def test_an_upgrade_meets_nothing_of_the_old_build(top, work):
    """Its files have the old ones' times, and may get their inodes."""
    home = work.parent / 'root'
    builds = {path: path.read_bytes()
              for path in (top / 'build', top / 'guests/x86_64/build')}
    try:
        for build in 'old', 'new':
            for path in builds:
                path.write_text(build)
            subprocess.run([top / 'perfvm', 'stat', 'true'], cwd=work,
                           stdin=subprocess.DEVNULL, env={'HOME': home},
                           check=True, timeout=TIMEOUT)
    finally:
        for path, content in builds.items():
            path.write_bytes(content)
    for name in 'snapshots', 'translations':
        assert len(os.listdir(home / '.cache/perfvm' / name)) == 2


def test_each_package_has_its_source_and_its_licence(top):
    rows = [line.split() for line in
            (top / 'guests/x86_64/MANIFEST').read_text().splitlines()
            if not line.startswith('#')]
    assert {'qemu', 'linux', 'glibc', 'glib2.0', 'seabios', 'busybox'} <= {
        source.split('=')[0] for _, _, source in rows}
    assert [name for name, _, _ in rows
            if not (top / 'licences' / name).is_file()] == []
    assert (top / 'licences/common/GPL-2').is_file()
    assert (top / 'source/qemu-patches').is_dir()


def test_the_action(archives, tmp_path):
    repository = Repository(tmp_path)
    cache = {}

    def run(merge):
        return run_action(merge, archives('x86_64'), cache, suite='suite.ini',
                          build='cc -O2 -g -o prog -DEXTRA=$(cat extra) *.c')

    # Cold, and it fails, but the next one is warm.
    slower = run(repository.pull_request('slower'))
    assert (slower.status, slower.builds) == (1, 1)
    assert 'checksum' in slower.summary
    assert {'page.html', 'base.json', 'new.json'} <= slower.attached

    # Since its merge was made, the target has become slower too.
    merge = repository.pull_request('slower')
    repository.land('slower')
    again = run(merge)
    assert (again.status, again.builds) == (1, 0)
    assert again.summary == slower.summary

    harmless = run(repository.pull_request('harmless'))
    assert (harmless.status, harmless.builds) == (0, 0)


def test_the_action_in_a_merge_queue_with_a_tags_archive(archives, tmp_path):
    repository = Repository(tmp_path)
    release = tmp_path / 'o/perfvm/releases/download/v1'
    release.mkdir(parents=True)
    (release / f'perfvm-v1-x86_64-on-{os.uname().machine}.tar.zst').symlink_to(
        archives('x86_64'))
    github = {'github.server_url': tmp_path.as_uri(),
              'github.action_repository': 'o/perfvm',
              'github.action_ref': 'v1',
              'github.event.merge_group.base_sha': repository.git('rev-parse',
                                                                  'main')}
    job = run_action(repository.pull_request('slower'), None, {}, github,
                     suite='suite.ini',
                     build='cc -O2 -g -o prog -DEXTRA=$(cat extra) *.c')
    assert (job.status, job.builds) == (1, 0) and 'checksum' in job.summary
