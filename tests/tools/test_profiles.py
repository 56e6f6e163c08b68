# SPDX-License-Identifier: GPL-2.0-or-later
"""perfvm report and perfvm flamegraph, after the guest has gone."""

import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness import ARCHES, compile_program, perfvm
from harness.perf import percentages
from provision.toolchain import llvm_tool

SVG = '{http://www.w3.org/2000/svg}'
NASTY = '</title><script>alert("&amp;")</script>'


@pytest.mark.parametrize('arch', ARCHES)
def test_user_and_kernel_symbols_resolve(arch, tmp_path):
    compile_program(arch, 'profile.c', 'program', '-fno-omit-frame-pointer',
                    '-mno-omit-leaf-frame-pointer')
    subprocess.run([llvm_tool('llvm-objcopy'), '--strip-debug',
                    f'--redefine-sym=one_quarter={NASTY}', 'program'],
                   check=True)
    perfvm('run', '--arch', arch, '--', 'perf', 'record', '-NBg', '-o',
           'my perf,data', '--no-bpf-event', '-e', 'instructions', '-c',
           '100003', './program', '8000000', check=True)

    report = perfvm('report', '-i', 'my perf,data', '--', '--no-children',
                    '-g', 'none', check=True).stdout
    shares = percentages(report)
    assert 2.8 < shares['three_quarters'] / shares[NASTY] < 3.2
    assert '[k] ' in report and '[k] 0x' not in report

    perfvm('flamegraph', '-i', 'my perf,data', check=True)
    svg = ElementTree.parse('flamegraph.svg').getroot()
    widths = {group[0].text.rpartition(' (')[0]: float(group[1].get('width'))
              for group in svg.iter(f'{SVG}g')}
    assert 2.8 < widths['three_quarters'] / widths[NASTY] < 3.2
    assert any('execve' in name for name in widths)
    assert {element.tag.removeprefix(SVG) for element in svg.iter()} == {
        'svg', 'g', 'title', 'rect', 'text'}


def draw(*options):
    """Returns the share of each frame, and the messages."""
    result = perfvm('flamegraph', *options, check=True)
    titles = ElementTree.parse('flamegraph.svg').iter(f'{SVG}title')
    frames = (re.fullmatch(r'(.*) \(.*, (.*)%\)', title.text).groups()
              for title in titles)
    return [(name, float(share)) for name, share in frames], result.stderr


@pytest.mark.parametrize('arch, linking, record', [
    ('x86_64', '-pie', 'perf record -o perf.data "$@"'),
    ('aarch64', '-no-pie', 'perf record -o - "$@" >perf.data')])
def test_all_that_was_recorded_is_shown(arch, linking, record, tmp_path):
    """LLD links the program, and the second recording is in pipe format."""
    threads = ['pool 12 io: 3', '1 2 e: 3 f', 'two\nlines', '\tabc def']
    compile_program(arch, 'awkward.c', 'program', linking, '-fPIE',
                    '-fomit-frame-pointer')
    perfvm('run', '--arch', arch, '--', 'sh', '-c', record, 'sh', '-NB',
           '--no-bpf-event', '--call-graph=dwarf', '-e', 'instructions:u',
           '-c', '200003', './program', *threads, check=True)

    frames, messages = draw()
    shares = dict(frames)
    for name in *threads, '[no stack]':
        assert 17 < shares[name.strip().replace('\n', '?')] < 23
    names = [name for name, share in frames if share > 15]
    assert names.count('main') >= len(threads)
    assert names.count('descend') == 201 * len(threads)
    assert 'left out' not in messages

    report = perfvm('report', '--user', 'nobody', '--', '--no-children', '-g',
                    'caller', '--sort=sym', check=True).stdout
    shares = percentages(report)
    assert shares['spin'] > 75 and 17 < shares['made_at_run_time'] < 23
    assert re.search(r'main(\s+descend){201}\s+spin', report)


def test_a_new_recording_drops_old_names_and_other_events_are_named(tmp_path):
    Path('perf.data.jit').mkdir()
    Path('perf.data.jit/perf-99.map').write_text('0 1000 old\n')
    perfvm('run', '--', 'perf', 'record', '-NBo', 'perf.data',
           '--no-bpf-event', '-e', 'instructions,branches', '-c', '10007',
           'true', check=True)
    assert not Path('perf.data.jit').exists()
    assert "'branches' are left out; --event" in draw()[1]


def test_a_recording_outlives_its_program_and_keeps_a_deep_stack():
    compile_program('x86_64', 'awkward.c', 'program', '-O0', '-Wl,--build-id')
    perfvm('run', 'sh', '-c', 'sysctl -w kernel.perf_event_max_stack=1000; '
           'perf record -go perf.data --no-bpf-event -e instructions:u '
           '-c 200003 ./program one', check=True)
    compile_program('x86_64', 'profile.c', 'program', '-Wl,--build-id')
    assert [name for name, share in draw()[0]
            if share > 15].count('descend') == 201


def test_every_sample_of_spe_is_drawn():
    compile_program('aarch64', 'profile.c', 'program', '-static')
    perfvm('run', '--arch', 'aarch64', '--', 'perf', 'record', '-NBo',
           'perf.data', '--no-bpf-event', '-e', 'arm_spe//u', '-c', '1024',
           './program', '20000', check=True)
    samples = re.search(r"Samples: (\d+) +of event 'instructions'",
                        perfvm('report', check=True).stdout)[1]
    draw()
    assert f'program ({samples},' in Path('flamegraph.svg').read_text()
    assert dict(draw('--event=l1d-access')[0])['program'] == 100


def test_a_trace_is_drawn_by_instructions(tmp_path):
    compile_program('aarch64', 'profile.c', 'program', '-static')
    perfvm('run', '--arch', 'aarch64', '--', 'perf', 'record', '-NBo',
           'perf.data', '--no-bpf-event', '-e', 'cs_etm//u', '--per-thread',
           './program', '20000', check=True)
    frames, messages = draw()
    shares = dict(frames)
    assert 2.9 < shares['three_quarters'] / shares['one_quarter'] < 3.1
    assert "one in 100 of the trace's instructions" in messages


@pytest.mark.parametrize('command', ['report', 'flamegraph'])
@pytest.mark.parametrize('content, cause', [
    (None, 'No such file'), (b'text', "not a file of 'perf record'"),
    (b'PERFILE2h', 'damaged')])
def test_bad_input(command, content, cause, tmp_path):
    if content:
        (tmp_path / 'perf.data').write_bytes(content)
    result = perfvm(command)
    assert result.returncode == 125 and cause in result.stderr
