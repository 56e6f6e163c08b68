# SPDX-License-Identifier: GPL-2.0-or-later
"""What other clients than perf's core events need of AMD's PMU."""

from harness.machines import TRACERS, X86, Machine, on
from harness.perf import known_program, stat, stat_runs


@on(X86)
def test_aperf_and_mperf_count_cycles(guest):
    assert ' aperfmperf' in guest.run('cat /proc/cpuinfo').stdout
    program = known_program(guest, 'straight', 10_000_000)
    aperf, mperf, cycles = stat(guest, 'msr/aperf/,msr/mperf/,cycles', program)
    # Linux starts and stops them one after the other, at each context switch.
    assert cycles > 130_000_000
    assert max(abs(aperf - cycles), abs(mperf - cycles)) < cycles / 200


@on(X86)
def test_the_events_that_rr_relies_on(guest):
    program = known_program(guest, 'threads', 100_000)
    assert stat_runs(guest, 'r5100d1:u,r510825:u', program, 5) == [
        (4 * 100_000, 0)] * 5


@on(Machine('x86_64-rr', 'x86_64', TRACERS))
def test_rr_replays_racing_threads(guest):
    program = guest.compile('racy-threads.c')
    recorded = guest.run(f'rr record -o /tmp/trace -c 100003 {program}')
    replayed = guest.run('rr replay -a /tmp/trace')
    assert int(recorded.stdout.split()[0]) > 3, 'no thread was preempted'
    assert replayed.stdout == recorded.stdout
    assert recorded.stderr == replayed.stderr == ''
