# SPDX-License-Identifier: GPL-2.0-or-later
"""perfvm stat on the benchmark harnesses, with programs left as they are."""

import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import perfvm
from harness.launcher import GUEST_SOURCES
from harness.launcher_fixtures import in_empty_directory  # noqa: F401
from harness.stat_results import chains, compare, functions, stat
from provision import cache

pytestmark = pytest.mark.skipif(platform.machine() != 'x86_64',
                                reason="it uses the host's compilers")

SOURCES = GUEST_SOURCES / 'harnesses'
OPTIONS = '--root=host', '--model=off'
RUSTC = '/usr/bin/rustc'
CRATES = '/usr/share/cargo/registry'
PYTEST = ('/usr/bin/python3', '-m', 'pytest', '-pno:xdist', '-pno:timeout',
          '--assert=plain', 'benchmarks.py')
# The instructions of one step of the programs' loops
STEP = 3


def run(*command, **variables):
    return subprocess.check_output(command, env=os.environ | variables,
                                   text=True)


def criterion_libraries():
    def make(directory):
        (directory / 'lib.rs').touch()
        (directory / 'Cargo.toml').write_text(
            'package = { name = "none", version = "0.0.0" }\n'
            'lib = { path = "lib.rs" }\n'
            'dependencies.criterion = { version = "*", '
            'default-features = false }\n'
            'profile.dev = { debug = false, debug-assertions = false }\n')
        run('/usr/bin/cargo', 'build', '--offline', '--quiet',
            f'--manifest-path={directory}/Cargo.toml',
            '--config=source.crates-io.replace-with="debian"',
            f'--config=source.debian.directory="{CRATES}"', RUSTC=RUSTC,
            CARGO_HOME=f'{directory}/home',
            CARGO_TARGET_DIR=f'{directory}/target')

    return cache.entry('criterion', [run(RUSTC, '-V'), *sorted(
        os.listdir(CRATES))], make) / 'target/debug/deps'


def criterion_program():
    """Most of criterion is generic, and takes long to compile each time."""
    libraries = criterion_libraries()
    library, = libraries.glob('libcriterion-*.rlib')
    texts = [Path(name).read_text() for name in ('criterion.rs', 'spin.rs')]
    return cache.entry(
        'criterion-program', [str(library), *texts], lambda directory: run(
            RUSTC, '-O', '-g', '--edition=2021', '-o', directory / 'bench',
            'criterion.rs', '-L', libraries, f'--extern=criterion={library}')
    ) / 'bench'


def set_up():
    if platform.machine() == 'x86_64':
        criterion_libraries()


def build(harness, *flags, is_slower=False):
    """Make a program whose second benchmark may take 30% more steps."""
    for source in SOURCES.glob('*.*'):
        text = source.read_text()
        if is_slower:
            text = re.sub(r'(?i)(steps\b.* = )20(?=0)', r'\g<1>26', text)
        Path(source.name).write_text(text)
    if harness == 'google-benchmark':
        run('g++', '-O2', '-g', '-o', 'bench', 'google.cc', *flags,
            '-lbenchmark')
    elif harness == 'go':
        run('go', 'test', '-c', '-vet=off', '-o', 'bench', 'go_test.go',
            GOCACHE=os.path.abspath('../go'), CGO_ENABLED='0')
    elif harness == 'criterion':
        shutil.copy(criterion_program(), 'bench')
    elif harness == 'libtest':
        run(RUSTC, '-O', '-g', '--test', '-o', 'bench', 'libtest.rs',
            RUSTC_BOOTSTRAP='1')
    else:
        run('gcc', '-O2', '-g', '-shared', '-o', 'spin.so', 'spin.c')


def steps_of(result):
    """The harness's loop adds under 1% to each benchmark's steps."""
    assert not result['events']
    return {each['name']: pytest.approx(
        each['events']['instructions:u'] / STEP, rel=0.01)
        for each in result['benchmarks']}


def measure(*arguments):
    return steps_of(stat(*OPTIONS, *arguments, check=True)[1])


def refusal(*arguments):
    answer = perfvm('stat', *OPTIONS, *arguments)
    assert answer.returncode == 125
    return answer.stderr


@pytest.mark.parametrize('harness, command, names, steps, source', [
    ('google-benchmark', ['./bench'], ['first', 'second', 'third'], 1000,
     'google.cc'),
    ('go', ['./bench'],
     ['BenchmarkFirst', 'BenchmarkSecond', 'BenchmarkThird/inner'], 1000,
     'go_test.go'),
    ('criterion', ['./bench', '--bench'],
     ['first', 'second', 'third/in a group'], 1000, 'spin.rs'),
    ('libtest', ['./bench', '--bench'], ['first', 'second', 'third'], 1000,
     'spin.rs'),
    ('pytest-benchmark', PYTEST,
     [f'benchmarks.py::test_{name}' for name in ('first', 'second', 'third')],
     1_000_000, 'spin.c'),
], ids=['google-benchmark', 'go', 'criterion', 'libtest', 'pytest-benchmark'])
def test_one_of_three_is_made_slower(harness, command, names, steps, source):
    for side in 'new', 'base':
        build(harness, is_slower=side == 'new')
        answer, result = stat(*OPTIONS, *command, output=f'../{side}',
                              check=True)
    assert steps_of(result) == dict(zip(names, [steps, 2 * steps, 3 * steps]))
    assert all(each['command'] == list(command)
               for each in result['benchmarks'])
    assert answer.stderr.count(b'per iteration') == 3
    assert b'Kernel' not in answer.stderr
    for each in result['benchmarks']:
        left = functions(each)
        for chain, cost in chains('../base', '--benchmark',
                                  each['name']).items():
            left[chain[-1] if chain[-1] in left else '[no symbol]'] -= cost
        # Python has calls so rare that they are summed as [other calls].
        assert harness == 'pytest-benchmark' or not any(left.values())

    found = compare('../base', '../new', '--threshold=1')['benchmarks']
    assert {each['name']: each['verdict'] for each in found} == dict(
        zip(names, ['within', 'regressed', 'within']))
    changes = {each['name']: each['events'][0]['change'] for each in found}
    assert changes == pytest.approx(dict(zip(
        names, [0, 0.6 * steps * STEP, 0])), abs=0.002 * steps * STEP)
    gate = perfvm('compare', '../base', '../new', '--threshold=1')
    text = Path(source).read_text()
    line = text.count('\n', 0, text.index('the change')) + 1
    assert gate.returncode == 1 and f'at {source}:{line}' in gate.stdout


def test_google_benchmark_in_its_other_ways():
    build('google-benchmark', '-DUNUSUAL')
    for form in 'format=json', 'format=csv', 'color=true':
        assert measure('./bench', '--benchmark_filter=/',
                       f'--benchmark_{form}') == {
            'batches/1000': 1000, 'first/threads:2': 1000,
            'first/repeats:2': 1000}
    assert 'google-benchmark reported no benchmark' in refusal(
        './bench', '--benchmark_filter=absent')


def test_the_calibration_changes_no_figure():
    build('google-benchmark')
    short, long = (
        stat(*OPTIONS, f'--env=BENCHMARK_MIN_TIME={seconds}', './bench',
             '--benchmark_filter=first', check=True)[1]['benchmarks'][0]
        for seconds in (0.002, 0.04))
    assert long['iterations'] > 10 * short['iterations']
    assert (long['events']['instructions:u'] ==
            short['events']['instructions:u'])


def test_go_runs_what_is_asked_for():
    build('go')
    assert measure('./bench', '-test.bench', 'Sec') == {
        'BenchmarkSecond': 2000}
    for command in (['./bench', '-test.run=Other'],
                    ['--harness=none', './bench']):
        answer, result = stat(*OPTIONS, *command, check=True)
        assert b'a test ran' in answer.stdout
        assert result['events'] and not result['benchmarks']


def test_libtest_measures_only_benchmarks_that_it_can_tell_apart():
    build('libtest')
    assert measure('./bench', '--exact', 'third', 'other') == {'third': 3000}
    assert "'unclear' reads the clock" in refusal('./bench', '--ignored')
    assert 'needs its executable as the command' in refusal(
        'sh', '-c', './bench --bench second')


def test_a_script_may_run_harnesses_in_turn_but_not_at_once():
    build('go')
    shutil.move('bench', 'go-bench')
    build('criterion')
    go = './go-bench -test.bench=Second -test.benchtime=20ms'
    assert measure('sh', '-c', f'{go} | cat; ./bench first | cat') == {
        'BenchmarkSecond': 2000, 'first': 1000}
    assert 'two harnesses ran at once' in refusal(
        'sh', '-c', f'{go} & {go}; wait')


def test_pytest_without_our_plugin_is_refused():
    build('pytest-benchmark')
    Path('script').write_text(' '.join(PYTEST) + ' -k third')
    assert 'give --harness pytest-benchmark' in refusal('sh', 'script')


def test_a_suite_has_env_setup_and_harness():
    build('libtest')
    Path('suite').write_text('''
[script]
command = sh -c 'exec ./bench "$@"' sh second
harness = libtest

[whole]
command = ./bench second
harness = none

[plain]
command = cat /dev/null

[prepared]
env = WORD=a b; OTHER=1
setup = sh -c 'seq 100000 >/tmp/numbers; ln -s /dev/null "/tmp/$WORD$KEPT"'
command = cat "/tmp/a b!"

[unprepared]
setup = sh -c 'echo no luck >&2; exit 3'
command = touch ran
''')
    answer, result = stat(*OPTIONS, '--env=KEPT=!', '--suite=suite')
    found = {each['name']: each for each in result['benchmarks']}
    assert {name: each['status'] for name, each in found.items()} == {
        'script/second': 0, 'whole': 0, 'plain': 0, 'prepared': 0,
        'unprepared': 125}
    counts = {name: each['events'].get('instructions:u')
              for name, each in found.items()}
    assert counts['script/second'] == pytest.approx(2000 * STEP, rel=0.01)
    assert 'iterations' not in found['whole']
    assert counts['prepared'] == pytest.approx(counts['plain'], rel=0.02)
    assert answer.returncode == 125 and not Path('ran').exists()
    assert re.search(b'no luck\n.*the setup failed with status 3',
                     answer.stderr)


@pytest.mark.parametrize('line, message', [
    ('harness = jmh', "harness takes google-benchmark, go, criterion, "
     "libtest, pytest-benchmark, or none, not 'jmh'"),
    ('env = =1', "env takes NAME=VALUE or NAME, not '=1'"),
    ("setup = 'open", '[a]: setup: ')])
def test_a_bad_key_is_refused(line, message):
    Path('suite').write_text(f'[a]\ncommand = true\n{line}\n')
    assert message in refusal('--suite=suite')
