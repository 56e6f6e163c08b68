# SPDX-License-Identifier: GPL-2.0-or-later
"""perfvm report and perfvm flamegraph, after the guest has gone."""

import subprocess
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


@pytest.mark.parametrize('command', ['report', 'flamegraph'])
@pytest.mark.parametrize('content, cause', [
    (None, 'No such file'), (b'text', "not a file of 'perf record'"),
    (b'PERFILE2h', 'damaged')])
def test_bad_input(command, content, cause, tmp_path):
    if content:
        (tmp_path / 'perf.data').write_bytes(content)
    result = perfvm(command)
    assert result.returncode == 125 and cause in result.stderr
