# SPDX-License-Identifier: GPL-2.0-or-later
"""The model on x86-64: against Cachegrind, in branch records, and off."""

import re
import subprocess

import pytest

from harness import perfvm
from harness.machines import Machine, on
from harness.perf import analyse, record, stat

# Each tick evicts lines. With -icount, a slow host makes no more of them.
STEADY = Machine('x86_64-icount', 'x86_64',
                 ('--model-option', 'prefetch=off', '--qemu-arg=-icount',
                  '--qemu-arg=shift=0'))


@on(STEADY)
@pytest.mark.parametrize('source, arguments, commands', [
    ('misses.c', 'matrix', ''),
    ('workloads.c', '', 'branchy 1 memory 1 memory 1')])
def test_l1d_misses_are_cachegrinds(guest, source, arguments, commands):
    program = guest.compile(source, '-static', '-g0')
    command = f'{program} {arguments} <<<"{commands}" >/dev/null'
    report = subprocess.run(
        ['bash', '-c', 'valgrind --tool=cachegrind --cache-sim=yes '
         f'--D1=32768,8,64 --cachegrind-out-file=/dev/null {command}'],
        cwd=guest.dir, capture_output=True, text=True, check=True).stderr
    theirs = re.search(r'D1 +misses: +([\d,]+)', report)[1].replace(',', '')
    assert stat(guest, 'L1-dcache-load-misses:u', command) == [
        pytest.approx(int(theirs), rel=0.02)]


@on(STEADY)
def test_the_guest_is_told_of_the_caches_that_are_modelled(guest):
    told = guest.run('cd /sys/devices/system/cpu/cpu0/cache; cat '
                     'index[02]/{size,ways_of_associativity}').stdout.split()
    assert told == ['32K', '1024K', '8', '8']


@on(STEADY)
def test_branch_records_show_mispredictions(guest):
    program = guest.compile('misses.c', '-static')
    shares = []
    for name in 'pattern', 'random':
        record(guest, '-j cond,u -e instructions:u -c 10007',
               f'{program} {name} 300000')
        flags = re.findall(r'/([MP])/', analyse(guest, 'script -F brstack'))
        shares.append(flags.count('M') / len(flags))
    # Of the taken branches, those of the loop are predicted.
    assert shares[0] < 0.02 and 0.1 < shares[1] < 0.5


def test_a_zero_says_why():
    result = perfvm('run', '--model', 'off', 'perf', 'stat', '-e',
                    'L1-dcache-loads,r3', 'true', check=True)
    assert 'event 0x40 counts 0: it needs a model (perfvm --model on)' in (
        result.stderr)
    assert 'event 0x3 counts 0: it is not modelled' in result.stderr
