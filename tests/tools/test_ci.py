# SPDX-License-Identifier: GPL-2.0-or-later
""".ci/run's tally and deadline, in a checkout whose steps are stand-ins."""

import os
import subprocess
import sys

import pytest

from harness import ARCHES, CHECKOUT
from harness.launcher import TIMEOUT
from harness.processes import process_table, wait_until

# A test adds shell commands to a step through a variable, such as $lint.
STEPS = {
    'date': 'cat clock 2>/dev/null || echo 0',
    'provision/install-packages': 'eval "$install"',
    'scripts/lint': 'echo passed lint >>"$2"; eval "$lint"',
    'scripts/kernel-builds': '''
        [ "$1" != list ] || exec printf '%s bundled missing\\n' first second
        eval "$build"; touch "$2"''',
    'run-tests': '''
        case $1 in
        '') set -- tests/test_quick.py ;;
        --all) set -- -n 1 ;;
        -n) shift 2 ;;
        esac
        exec /usr/bin/python3 -m pytest -p harness.results --dist loadgroup \\
            "$@"''',
}
TESTS = {
    'test_quick.py': '''
def test_quick():
    assert os.system(os.getenv('quick', '')) == 0''',
    'test_costly.py': '''
@pytest.mark.xdist_group('costly')
def test_costly():
    assert os.system(os.getenv('costly', '')) == 0''',
    'kernel/test_series.py': '''
def test_series():
    assert os.path.exists('run-tests')''',
    'kernel/test_boot.py': '''
@pytest.mark.parametrize('kernel', ['first', 'second'])
def test_boot(kernel):
    if not os.path.exists(kernel):
        pytest.skip('not built')''',
}
SECOND_KERNEL = 'skipped: tests/kernel/test_boot.py::test_boot[second]'

BUDGET = 1000


@pytest.fixture
def ci(tmp_path):
    files = {**{name: f'#!/bin/sh\n{text}\n' for name, text in STEPS.items()},
             **{f'tests/{name}': f'import os, pytest\n{text}\n'
                for name, text in TESTS.items()},
             **{name: (CHECKOUT / name).read_text()
                for name in ('.ci/run', 'scripts/count-results')},
             'pytest.ini': '[pytest]\npythonpath = .\n',
             'harness/results.py':
                 (CHECKOUT / 'tests/harness/results.py').read_text()}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)

    def run(**variables):
        """Return the status, and the lines that name tests or add them up."""
        result = subprocess.run(
            [tmp_path / '.ci/run'], stdout=subprocess.PIPE, text=True,
            timeout=TIMEOUT, cwd=tmp_path,
            env={'PATH': f'{tmp_path}:{os.environ["PATH"]}',
                 'PERFVM_CI_SECONDS': str(BUDGET), **variables})
        *lines, tally = result.stdout.splitlines()
        return result.returncode, [
            *(line for line in lines
              if line.startswith(('skipped: ', 'failed: '))), tally]

    return run


def test_with_time_for_all_each_test_runs_once(ci, tmp_path):
    assert ci(quick='echo >>runs', costly='echo >>runs') == (
        0, ['6 passed, 0 failed, 0 skipped'])
    assert (tmp_path / 'runs').read_text() == '\n\n'


def test_each_failure_counts_once(ci):
    status, lines = ci(costly='false', build='[ $2 = first ] || exit',
                       lint='echo failed flake8 >>"$2"; false')
    assert status == 1 and sorted(lines) == [
        '4 passed, 3 failed, 1 skipped', 'failed: flake8',
        'failed: scripts/kernel-builds build second bundled',
        'failed: tests/test_costly.py::test_costly', SECOND_KERNEL]


def clock_leaves(seconds):
    return f'echo {BUDGET - seconds} >clock'


HANG = f'{clock_leaves(0)}; sleep {2 * TIMEOUT} & echo $! >pid; wait'


def test_the_deadline_ends_a_build_and_skips_its_tests(ci, tmp_path):
    assert ci(costly=clock_leaves(5), build=HANG) == (0, [
        SECOND_KERNEL.replace('second', 'first'), SECOND_KERNEL,
        '4 passed, 0 failed, 2 skipped'])
    sleeper = int((tmp_path / 'pid').read_text())
    wait_until(lambda: sleeper not in process_table())


def test_no_step_begins_after_the_deadline(ci):
    assert ci(build=f'[ $2 = first ] || {clock_leaves(0)}') == (
        0, [SECOND_KERNEL, '5 passed, 0 failed, 1 skipped'])


def test_the_series_must_compile_in_time(ci):
    status, lines = ci(lint=clock_leaves(0))
    assert status == 1
    assert 'failed: ./run-tests -n 2 tests/kernel/test_series.py' in lines
    assert 'skipped: tests/test_costly.py::test_costly' in lines


def test_a_failed_installation_is_the_tally(ci):
    assert ci(install='false') == (1, ['0 passed, 1 failed, 0 skipped'])


def test_steps_get_ctrl_c(ci):
    """The launcher's tests send it, and an ignored signal is inherited."""
    assert ci(install="sh -c 'kill -INT $$'")[0] == 1


def test_the_workflows_jobs_share_out_every_test_once():
    def collect(*options):
        listing = subprocess.run(
            [sys.executable, '-m', 'pytest', '--collect-only', '-q', *options],
            cwd=CHECKOUT, env={**os.environ, 'PYTEST_ADDOPTS': ''}, text=True,
            stdout=subprocess.PIPE, check=True).stdout
        return [line for line in listing.splitlines() if '::' in line]

    for name in 'test', 'release':
        assert f'arch: [{", ".join(ARCHES)}]' in (
            CHECKOUT / f'.github/workflows/{name}.yml').read_text()
    shares = [collect('--arch', arch) for arch in ARCHES]
    assert all(len(share) > 50 for share in shares)
    assert sorted(sum(shares, [])) == sorted(collect())
