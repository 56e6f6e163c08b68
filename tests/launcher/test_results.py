# SPDX-License-Identifier: GPL-2.0-or-later
"""stat -o keeps the earlier result unless the new one is whole."""

import json
import os
import resource
import signal
from pathlib import Path

import pytest

from harness import perfvm
from harness.launcher import TIMEOUT


@pytest.fixture(autouse=True)
def earlier(in_empty_directory, monkeypatch, tmp_path):
    Path('earlier').write_text('earlier')
    Path('earlier').chmod(0o640)
    Path('link').symlink_to('earlier')
    monkeypatch.setenv('TMPDIR', str(tmp_path))
    yield
    assert sorted(os.listdir()) == ['earlier', 'link']
    assert Path('link').is_symlink()


def test_a_whole_result_goes_through_a_link():
    result = perfvm('stat', '--model', 'off', '-o', 'link', 'false')
    assert json.loads(Path('earlier').read_text())['status'] == 1
    assert Path('earlier').stat().st_mode & 0o777 == 0o640
    assert 'failed with status 1' in result.stderr.splitlines()[-1]


@pytest.mark.parametrize('name', ['earlier', 'link'])
def test_a_write_that_fails_names_the_file(name):
    result = perfvm('--store-output', name, input='x' * 1000, preexec_fn=(
        lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))))
    assert result.returncode == 125
    assert f'write {name}: File too large' in result.stderr
    assert Path('earlier').read_text() == 'earlier'


@pytest.mark.parametrize('number, trap, status', [
    (signal.SIGINT, '', 130), (signal.SIGTERM, 'trap exit TERM;', 143),
    (signal.SIGKILL, '', -9)], ids=['INT', 'caught', 'KILL'])
def test_a_signal_ends_the_run(spawn, number, trap, status):
    launcher = spawn('stat', '--model', 'off', '-o', 'link', 'sh', '-c',
                     f'{trap} echo; while :; do :; done')
    launcher.stdout.readline()
    launcher.send_signal(number)
    errors = launcher.communicate(timeout=TIMEOUT)[1]
    assert launcher.returncode == status
    assert Path('earlier').read_text() == 'earlier'
    assert (b'link is left as it was' in errors) == (status > 0)


def test_a_crash_is_not_shown_as_an_ordinary_result():
    result = perfvm('stat', '--model', 'off', '-o', 'link', 'sh', '-c',
                    'kill -SEGV $$')
    assert result.returncode == 139
    assert 'killed by signal 11 (Segmentation fault)' in result.stderr
    assert 'cut short' in result.stderr.splitlines()[-1]
    assert Path('earlier').read_text() == 'earlier'


def test_an_empty_name_is_refused():
    result = perfvm('stat', '-o', '', 'true')
    assert result.returncode == 125 and "not ''" in result.stderr
